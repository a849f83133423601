package dev.nightjar.server.config;

import dev.nightjar.Nightjar;
import dev.nightjar.NightjarBuilder;
import dev.nightjar.cluster.Cluster;
import dev.nightjar.connectors.RouteConfig;
import dev.nightjar.server.http.HttpConfig;
import dev.nightjar.server.util.FileReloader;
import dev.nightjar.server.util.Logging;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Everything that a server needs to start, checked and with all the files that it names loaded.
 *
 * @param http null if there is no HTTP port
 * @param cluster null for a single node
 */
public record ServerConfig(
        NightjarBuilder builder,
        FileReloader reloader,
        List<RouteConfig> routes,
        @Nullable HttpConfig http,
        @Nullable Cluster cluster) {
    /** Also applies the settings for logging. Throws a {@link ConfigException} that says where an error is. */
    public static ServerConfig read(Configuration configuration) {
        Section top = configuration.top();
        Logging.set(top.get(Keys.LOG_LEVEL), top.get(Keys.LOG_FORMAT).equals("json"));
        NightjarBuilder builder = Nightjar.builder();
        builder.systemTopicsEvery(Duration.ofSeconds(top.inRange(Keys.SYS_INTERVAL, 0, 86_400)));
        configuration.storeDirectory().ifPresentOrElse(builder::dataDirectory, builder::inMemory);
        Cluster cluster = top.has(Keys.NODE) || top.has(Keys.PEERS) ? ClusterReader.node(top) : null;
        if (cluster != null) {
            builder.cluster(cluster);
        }
        top.mapInt(Keys.THREADS, builder::threads);
        Keys.LIMITS.forEach((limit, setting) -> top.map(setting, value -> builder.limit(limit, value)));
        configuration.bridges().forEach(bridge -> BridgeReader.add(bridge, builder));
        var routes = new ArrayList<RouteConfig>();
        configuration.routes().forEach(route -> routes.add(RouteReader.add(route, builder)));
        var reloader = new FileReloader();
        var listeners = new ListenerReader(reloader);
        HttpConfig http =
                top.has(Keys.HTTP_PORT) || top.has(Keys.HTTPS_PORT) ? listeners.readHttp(configuration) : null;
        listeners.addAll(configuration, builder);
        return new ServerConfig(builder, reloader, routes, http, cluster);
    }
}
