package dev.nightjar.server;

import dev.nightjar.Nightjar;
import dev.nightjar.api.Limit;
import dev.nightjar.cluster.Cluster;
import dev.nightjar.server.api.Api;
import dev.nightjar.server.config.Keys;
import dev.nightjar.server.config.Reloader;
import dev.nightjar.server.config.Section;
import dev.nightjar.server.http.ApiKeys;
import dev.nightjar.server.http.Door;
import dev.nightjar.server.http.Guard;
import dev.nightjar.server.http.HttpBudget;
import dev.nightjar.server.http.HttpService;
import dev.nightjar.server.route.Route;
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

    final List<Door> doors = new ArrayList<>();
    final Path keyFile;

    private final Reloader reloader;
    private final long mostConnections;

    HttpAssembly(Section top, Reloader reloader) {

        this.reloader = reloader;
        String host = top.find(Keys.HTTP_BIND).orElse(top.get(Keys.BIND));
        if (top.has(Keys.HTTP_PORT)) {
            doors.add(new Door(host, (int) top.within(Keys.HTTP_PORT, 0, 0xFFFF), null, List.of()));
        }
        if (top.has(Keys.HTTPS_PORT)) {
            doors.add(new Door(
                    host,
                    (int) top.within(Keys.HTTPS_PORT, 0, 0xFFFF),
                    ServerTls.watchKeys(top, reloader),
                    ServerTls.versions(top)));
        }
        mostConnections = top.within(Keys.HTTP_MAX_CONNECTIONS, 1, Integer.MAX_VALUE);
        keyFile = keyFile(top);
        if (Files.exists(keyFile)) {
            reloader.shared(ApiKeys.class, keyFile, ApiKeys::new);
        }
    }

    static Path keyFile(Section top) {
        return top.find(Keys.API_KEYS_FILE).orElse(top.get(Keys.DATA_DIR).resolve(ApiKeys.FILE_NAME));
    }

    HttpService start(Nightjar broker, List<Route> routes, @Nullable Cluster cluster) {
        if (ApiKeys.createIfMissing(keyFile)) {
            LOG.info("An administrator's API key has been written to {}", keyFile.toAbsolutePath());
        }
        var guard = new Guard(reloader.shared(ApiKeys.class, keyFile, ApiKeys::new));
        return new HttpService(new HttpService.Plan(
                doors,
                mostConnections,
                Api.operations(broker, routes, cluster, guard),
                guard,
                new HttpBudget(
                        broker.limit(Limit.PACKET_BYTES), Runtime.getRuntime().maxMemory()),
                thread -> broker.sender("http_api", thread)));
    }
}
