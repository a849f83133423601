/** Serving HTTP: the listeners, API keys, bodies and errors. What each path does is in {@code server.api}. */
@NullMarked
package dev.nightjar.server.http;

import org.jspecify.annotations.NullMarked;
