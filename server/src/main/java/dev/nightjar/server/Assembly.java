package dev.nightjar.server;

import dev.nightjar.Listener;
import dev.nightjar.Nightjar;
import dev.nightjar.NightjarBuilder;
import dev.nightjar.api.NightjarException;
import dev.nightjar.cluster.Cluster;
import dev.nightjar.server.config.Configuration;
import dev.nightjar.server.config.Keys;
import dev.nightjar.server.config.Reloader;
import dev.nightjar.server.config.Section;
import dev.nightjar.server.config.Setting;
import dev.nightjar.server.identity.ListenerPolicy;
import dev.nightjar.server.identity.Logins;
import dev.nightjar.server.route.RoutePlan;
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
final class Assembly {
    private static final Logger LOG = LoggerFactory.getLogger(Assembly.class);

    final NightjarBuilder builder = Nightjar.builder();
    final Reloader reloader = new Reloader();
    final List<RoutePlan> routes;
    final @Nullable HttpAssembly http;
    final @Nullable Cluster cluster;

    Assembly(Configuration configuration) {
        Section top = configuration.top();
        Logging.set(top.get(Keys.LOG_LEVEL), top.get(Keys.LOG_FORMAT).equals("json"));
        builder.systemTopicsEvery(Duration.ofSeconds(top.within(Keys.SYS_INTERVAL, 0, 86_400)));
        if (top.get(Keys.IN_MEMORY)) {
            builder.inMemory();
        } else {
            builder.dataDirectory(top.get(Keys.DATA_DIR));
        }
        cluster = top.has(Keys.NODE) || top.has(Keys.PEERS) ? ClusterAssembly.node(top) : null;
        if (cluster != null) {
            builder.cluster(cluster);
        }
        top.use(Keys.THREADS, count -> builder.threads(saturated(count)));
        Keys.LIMITS.forEach((limit, setting) -> top.use(setting, value -> builder.limit(limit, value)));
        configuration.bridges().forEach(bridge -> BridgeAssembly.add(bridge, builder));
        routes = configuration.routes().stream()
                .map(route -> new RoutePlan(route, builder))
                .toList();
        http = top.has(Keys.HTTP_PORT) || top.has(Keys.HTTPS_PORT) ? new HttpAssembly(top, reloader) : null;
        var addresses = new HashSet<String>();
        for (Section listener : configuration.listeners()) {
            long port = listener.get(Keys.LISTENER_PORT);
            if (port != 0 && !addresses.add(listener.get(Keys.BIND) + " " + port)) {
                throw listener.mistake("has the same address and port as an earlier one");
            }
            builder.listener(listener(listener));
            try {
                builder.check();
            } catch (NightjarException e) {
                throw listener.mistake("cannot open: " + e.getMessage());
            }
        }
        if (!top.has(Keys.HTTPS_PORT) && configuration.listeners().stream().noneMatch(Assembly::usesTls)) {
            refuseTlsSettings(top, "no listener uses TLS; add tls_port or wss_port");
        }
    }

    private Listener listener(Section section) {
        boolean webSocket = section.get(Keys.PROTOCOL).startsWith("ws");
        Listener listener = section.use(
                        Keys.LISTENER_PORT,
                        port -> webSocket ? Listener.webSocket(saturated(port)) : Listener.tcp(saturated(port)))
                .orElseThrow();
        listener.bind(section.get(Keys.BIND));
        section.use(Keys.ALLOWED_ORIGINS, listener::allowedOrigins);
        section.use(Keys.TRUSTED_PROXIES, listener::trustedProxies);
        Keys.QUOTAS.forEach((quota, setting) -> section.use(setting, value -> listener.quota(quota, value)));
        section.use(Keys.MAX_QOS, qos -> listener.maximumQos(saturated(qos)));
        section.use(Keys.MAX_PAYLOAD_BYTES, listener::maximumPayloadBytes);
        section.use(Keys.MAX_KEEP_ALIVE, seconds -> listener.maximumKeepAliveSeconds(saturated(seconds)));
        listener.retainAvailable(section.get(Keys.RETAIN_AVAILABLE))
                .allowEmptyClientId(section.get(Keys.ALLOW_EMPTY_CLIENT_ID));
        if (section.find(Keys.ALLOW_ANONYMOUS).orElse(false)) {
            listener.allowAnonymous();
        }
        var logins = new Logins(section, reloader, addTls(section, listener));
        if (logins.areNeeded()) {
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
            if (section.setsItself(setting)) {
                throw section.mistake(setting, "is set, but " + why);
            }
        }
    }

    static int saturated(long number) {
        return (int) Math.min(number, Integer.MAX_VALUE);
    }
}
