package dev.nightjar.server.http;

import java.nio.file.Path;
import java.util.List;

/** The settings of the HTTP API. */
public record HttpConfig(List<HttpListener> listeners, long maxConnections, Path keyFile) {}
