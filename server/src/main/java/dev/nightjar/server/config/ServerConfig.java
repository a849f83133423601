package dev.nightjar.server.config;

import dev.nightjar.Nightjar;
import dev.nightjar.NightjarBuilder;
import dev.nightjar.api.PasswordHash;
import dev.nightjar.cluster.Cluster;
import dev.nightjar.server.http.HttpConfig;
import dev.nightjar.server.util.FileReloader;
import dev.nightjar.server.util.Logging;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Everything that a server needs to start, checked and with all the files that it names loaded.
 *
 * @param http null if there is no HTTP port
 * @param cluster null for a single node
 * @param passwordIterations the cost of the hashes that the HTTP API makes
 */
public record ServerConfig(
        Configuration configuration,
        NightjarBuilder builder,
        FileReloader reloader,
        @Nullable HttpConfig http,
        @Nullable Cluster cluster,
        int passwordIterations) {

    private static final long YEAR_SECONDS = 366L * 86_400;

    /** Also applies the settings for logging. Throws a {@link ConfigException} that says where an error is. */
    public static ServerConfig read(Configuration configuration) {
        applyLogging(configuration);
        return check(configuration);
    }

    static void applyLogging(Configuration configuration) {
        Section top = configuration.top();
        Logging.set(top.get(Keys.LOG_LEVEL), top.get(Keys.LOG_FORMAT).equals("json"));
    }

    static ServerConfig check(Configuration configuration) {
        Section top = configuration.top();
        NightjarBuilder builder = Nightjar.builder();
        builder.systemTopicsEvery(Duration.ofSeconds(top.inRange(Keys.SYS_INTERVAL, 0, 86_400)));
        configuration.storeDirectory().ifPresentOrElse(builder::dataDirectory, builder::inMemory);
        Cluster cluster = top.has(Keys.NODE) || top.has(Keys.PEERS) ? ClusterReader.node(top) : null;
        if (cluster != null) {
            builder.cluster(cluster);
        }
        top.mapInt(Keys.THREADS, builder::threads);
        Keys.LIMITS.forEach((limit, setting) -> top.map(setting, value -> builder.limit(limit, value)));
        if (top.get(Keys.FLAPPING_DISCONNECTS) > 0) {
            builder.banFlapping(
                    (int) top.inRange(Keys.FLAPPING_DISCONNECTS, 2, 1_000_000),
                    Duration.ofSeconds(top.inRange(Keys.FLAPPING_PERIOD, 1, YEAR_SECONDS)),
                    Duration.ofSeconds(top.inRange(Keys.FLAPPING_BAN, 1, YEAR_SECONDS)));
        }
        builder.storedBridgeTls(description -> new JsonSettings(configuration.directory()).bridgeTls(description));
        configuration.bridges().forEach(bridge -> BridgeReader.add(bridge, builder));
        configuration.routes().forEach(route -> route.build(() -> builder.feed(RouteReader.feed(route))));

        var reloader = new FileReloader();
        var listeners = new ListenerReader(reloader);
        HttpConfig http =
                top.has(Keys.HTTP_PORT) || top.has(Keys.HTTPS_PORT) ? listeners.readHttp(configuration) : null;
        listeners.addAll(configuration, builder);
        int iterations = (int) top.inRange(Keys.PASSWORD_ITERATIONS, 1, PasswordHash.MAX_ITERATIONS);
        return new ServerConfig(configuration, builder, reloader, http, cluster, iterations);
    }
}
