package dev.nightjar.server;

import dev.nightjar.Nightjar;
import dev.nightjar.api.Limit;
import dev.nightjar.cluster.Cluster;
import dev.nightjar.server.api.Api;
import dev.nightjar.server.config.Keys;
import dev.nightjar.server.util.FileReloader;
import dev.nightjar.server.config.Section;
import dev.nightjar.server.http.ApiKeys;
import dev.nightjar.server.http.HttpListener;
import dev.nightjar.server.http.ApiAuth;
import dev.nightjar.server.http.HttpBudget;
import dev.nightjar.server.http.HttpService;
import dev.nightjar.connectors.Route;
import dev.nightjar.server.tls.ServerTls;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Turns the settings for HTTP into a service. Nothing of it is loaded unless there is a port. */
final class HttpAssembly {
    private static final Logger LOG = LoggerFactory.getLogger(HttpAssembly.class);

    final List<HttpListener> doors = new ArrayList<>();
    final Path keyFile;

    private final FileReloader reloader;
    private final long maxConnections;

    HttpAssembly(Section top, FileReloader reloader) {

        this.reloader = reloader;
        String host = top.find(Keys.HTTP_BIND).orElse(top.get(Keys.BIND));
        if (top.has(Keys.HTTP_PORT)) {
            doors.add(new HttpListener(host, (int) top.inRange(Keys.HTTP_PORT, 0, 0xFFFF), null, List.of()));
        }
        if (top.has(Keys.HTTPS_PORT)) {
            doors.add(new HttpListener(
                    host,
                    (int) top.inRange(Keys.HTTPS_PORT, 0, 0xFFFF),
                    ServerTls.watchKeys(top, reloader),
                    ServerTls.versions(top)));
        }
        maxConnections = top.inRange(Keys.HTTP_MAX_CONNECTIONS, 1, Integer.MAX_VALUE);
        keyFile = keyFile(top);
        if (Files.exists(keyFile)) {
            reloader.watchShared(ApiKeys.class, keyFile, ApiKeys::new);
        }
    }

    static Path keyFile(Section top) {
        return top.find(Keys.API_KEYS_FILE).orElse(top.get(Keys.DATA_DIR).resolve(ApiKeys.FILE_NAME));
    }

    HttpService start(Nightjar broker, List<Route> routes, @Nullable Cluster cluster) {
        if (ApiKeys.createIfMissing(keyFile)) {
            LOG.info("An administrator's API key has been written to {}", keyFile.toAbsolutePath());
        }
        var auth = new ApiAuth(reloader.watchShared(ApiKeys.class, keyFile, ApiKeys::new));
        return new HttpService(new HttpService.Plan(
                doors,
                maxConnections,
                Api.operations(broker, routes, cluster, auth),
                auth,
                new HttpBudget(
                        broker.limit(Limit.PACKET_BYTES), Runtime.getRuntime().maxMemory()),
                thread -> broker.sender("http_api", thread)));
    }
}
