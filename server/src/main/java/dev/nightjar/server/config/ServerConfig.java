package dev.nightjar.server.config;
import dev.nightjar.server.HttpAssembly;
import dev.nightjar.server.util.Logging;

import dev.nightjar.Listener;
import dev.nightjar.Nightjar;
import dev.nightjar.NightjarBuilder;
import dev.nightjar.api.NightjarException;
import dev.nightjar.cluster.Cluster;
import dev.nightjar.server.util.FileReloader;
import dev.nightjar.server.identity.ListenerPolicy;
import dev.nightjar.server.identity.ListenerAuthenticator;
import dev.nightjar.connectors.RouteConfig;
import dev.nightjar.server.tls.ClientTrust;
import dev.nightjar.server.tls.ServerContexts;
import dev.nightjar.server.tls.ServerTls;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Turns a configuration into a broker that is ready to start, loading every file that it names. */
final class ServerConfig {
    private static final Logger LOG = LoggerFactory.getLogger(ServerConfig.class);

    final NightjarBuilder builder = Nightjar.builder();
    final FileReloader reloader = new FileReloader();
    final List<RouteConfig> routes;
    final @Nullable HttpAssembly http;
    final @Nullable Cluster cluster;

    ServerConfig(Configuration configuration) {
        Section top = configuration.top();
        Logging.set(top.get(Keys.LOG_LEVEL), top.get(Keys.LOG_FORMAT).equals("json"));
        builder.systemTopicsEvery(Duration.ofSeconds(top.inRange(Keys.SYS_INTERVAL, 0, 86_400)));
        if (top.get(Keys.IN_MEMORY)) {
            builder.inMemory();
        } else {
            builder.dataDirectory(top.get(Keys.DATA_DIR));
        }
        cluster = top.has(Keys.NODE) || top.has(Keys.PEERS) ? ClusterReader.node(top) : null;
        if (cluster != null) {
            builder.cluster(cluster);
        }
        top.map(Keys.THREADS, count -> builder.threads(saturated(count)));
        Keys.LIMITS.forEach((limit, setting) -> top.map(setting, value -> builder.limit(limit, value)));
        configuration.bridges().forEach(bridge -> BridgeReader.add(bridge, builder));
        routes = configuration.routes().stream()
                .map(route -> new RouteConfig(route, builder))
                .toList();
        http = top.has(Keys.HTTP_PORT) || top.has(Keys.HTTPS_PORT) ? new HttpAssembly(top, reloader) : null;
        var addresses = new HashSet<String>();
        for (Section listener : configuration.listeners()) {
            long port = listener.get(Keys.LISTENER_PORT);
            if (port != 0 && !addresses.add(listener.get(Keys.BIND) + " " + port)) {
                throw listener.error("has the same address and port as an earlier one");
            }
            builder.listener(listener(listener));
            try {
                builder.check();
            } catch (NightjarException e) {
                throw listener.error("cannot open: " + e.getMessage());
            }
        }
        if (!top.has(Keys.HTTPS_PORT) && configuration.listeners().stream().noneMatch(ServerConfig::usesTls)) {
            refuseTlsSettings(top, "no listener uses TLS; add tls_port or wss_port");
        }
    }

    private Listener listener(Section section) {
        boolean webSocket = section.get(Keys.PROTOCOL).startsWith("ws");
        Listener listener = section.map(
                        Keys.LISTENER_PORT,
                        port -> webSocket ? Listener.webSocket(saturated(port)) : Listener.tcp(saturated(port)))
                .orElseThrow();
        listener.bind(section.get(Keys.BIND));
        section.map(Keys.ALLOWED_ORIGINS, listener::allowedOrigins);
        section.map(Keys.TRUSTED_PROXIES, listener::trustedProxies);
        Keys.QUOTAS.forEach((quota, setting) -> section.map(setting, value -> listener.quota(quota, value)));
        section.map(Keys.MAX_QOS, qos -> listener.maximumQos(saturated(qos)));
        section.map(Keys.MAX_PAYLOAD_BYTES, listener::maximumPayloadBytes);
        section.map(Keys.MAX_KEEP_ALIVE, seconds -> listener.maximumKeepAliveSeconds(saturated(seconds)));
        listener.retainAvailable(section.get(Keys.RETAIN_AVAILABLE))
                .allowEmptyClientId(section.get(Keys.ALLOW_EMPTY_CLIENT_ID));
        if (section.find(Keys.ALLOW_ANONYMOUS).orElse(false)) {
            listener.allowAnonymous();
        }
        var logins = new ListenerAuthenticator(section, reloader, addTls(section, listener));
        if (logins.isNeeded()) {
            listener.authenticator(logins);
        }
        ListenerPolicy.of(section, reloader, logins).ifPresent(listener::policy);
        if (section.has(Keys.ACL_FILE) && !logins.identifies()) {
            LOG.warn(
                    "Port {} has an ACL file but no way to log in, so clients choose their own user names",
                    section.get(Keys.LISTENER_PORT));
        }
        return listener;
    }

    /** Returns the trust in client certificates, if the listener asks for any. */
    private @Nullable Supplier<ClientTrust> addTls(Section section, Listener listener) {
        if (!usesTls(section)) {
            refuseTlsSettings(section, "the protocol is " + section.get(Keys.PROTOCOL) + "; use mqtts or wss");
            return null;
        }
        Supplier<ServerContexts> contexts = ServerTls.watch(section, reloader);
        listener.tlsByClientHello(hello -> contexts.get().choose(hello));
        return section.has(Keys.CLIENT_CA) ? ServerTls.watchTrust(section, reloader) : null;
    }

    private static boolean usesTls(Section listener) {
        return List.of("mqtts", "wss").contains(listener.get(Keys.PROTOCOL));
    }

    /** Ignoring these would leave an operator believing that a port is encrypted. */
    private static void refuseTlsSettings(Section section, String why) {
        for (Setting<?> setting : Keys.FOR_TLS) {
            if (section.hasOwn(setting)) {
                throw section.error(setting, "is set, but " + why);
            }
        }
    }

    static int saturated(long number) {
        return (int) Math.min(number, Integer.MAX_VALUE);
    }
}
