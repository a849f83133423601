package dev.nightjar.server.config;

import dev.nightjar.Listener;
import dev.nightjar.NightjarBuilder;
import dev.nightjar.api.NightjarException;
import dev.nightjar.server.http.ApiKeys;
import dev.nightjar.server.http.HttpConfig;
import dev.nightjar.server.http.HttpListener;
import dev.nightjar.server.tls.ClientTls;
import dev.nightjar.server.tls.ClientTrust;
import dev.nightjar.server.tls.ServerContexts;
import dev.nightjar.server.tls.ServerTls;
import dev.nightjar.server.util.FileReloader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Turns settings into the listeners for MQTT and HTTP. The reloader watches the files that they use. */
record ListenerReader(FileReloader reloader) {
    void addAll(Configuration configuration, NightjarBuilder builder) {
        var addresses = new HashSet<String>();
        for (Section listener : configuration.listeners()) {
            long port = listener.get(Keys.LISTENER_PORT);
            if (port != 0 && !addresses.add(listener.get(Keys.BIND) + " " + port)) {
                throw listener.error("has the same address and port as an earlier one");
            }
            builder.listener(read(listener));
            try {
                builder.check();
            } catch (NightjarException e) {
                throw listener.error("cannot open: " + e.getMessage());
            }
        }
        Section top = configuration.top();
        if (!top.has(Keys.HTTPS_PORT) && configuration.listeners().stream().noneMatch(ListenerReader::usesTls)) {
            rejectTlsSettings(top, "no listener uses TLS; add tls_port or wss_port");
        }
    }

    private Listener read(Section section) {
        boolean webSocket = section.get(Keys.PROTOCOL).startsWith("ws");
        IntFunction<Listener> onPort = webSocket ? Listener::webSocket : Listener::tcp;
        Listener listener = section.mapInt(Keys.LISTENER_PORT, onPort).orElseThrow();
        listener.bind(section.get(Keys.BIND));
        section.map(Keys.ALLOWED_ORIGINS, listener::allowedOrigins);
        section.map(Keys.TRUSTED_PROXIES, listener::trustedProxies);
        Keys.QUOTAS.forEach((quota, setting) -> section.map(setting, value -> listener.quota(quota, value)));
        section.mapInt(Keys.MAX_QOS, listener::maximumQos);
        section.map(Keys.MAX_PAYLOAD_BYTES, listener::maximumPayloadBytes);
        section.mapInt(Keys.MAX_KEEP_ALIVE, listener::maximumKeepAliveSeconds);
        section.map(Keys.RETAIN_AVAILABLE, listener::retainAvailable);
        section.map(Keys.ALLOW_EMPTY_CLIENT_ID, listener::allowEmptyClientId);
        IdentityReader.addTo(listener, section, reloader, addTls(section, listener));
        return listener;
    }

    /** Returns the trust in client certificates, if the listener asks for any. */
    private @Nullable Supplier<ClientTrust> addTls(Section section, Listener listener) {
        if (!usesTls(section)) {
            rejectTlsSettings(section, "the protocol is " + section.get(Keys.PROTOCOL) + "; use mqtts or wss");
            return null;
        }
        ServerTls tls = readTls(section);
        for (Setting<?> setting : List.of(Keys.CRL_FILE, Keys.CLIENT_CERTIFICATE, Keys.CERTIFICATE_IDENTITY)) {
            if (section.isExplicit(setting) && !section.has(Keys.CLIENT_CA)) {
                throw section.error(setting, "needs client_ca, without which no client is asked for a certificate");
            }
        }
        long port = section.get(Keys.LISTENER_PORT);
        Supplier<ServerContexts> contexts = watch(section, tls.files(), () -> tls.loadContexts(port));
        listener.tlsByClientHello(hello -> contexts.get().choose(hello));
        Path ca = tls.clientCa();
        if (ca == null) {
            return null;
        }
        // Reloaded separately, so that a half-renewed server certificate cannot delay a revocation.
        Optional<Path> crl = section.find(Keys.CRL_FILE);
        return watch(section, Stream.concat(Stream.of(ca), crl.stream()).toList(), () -> new ClientTrust(ca, crl));
    }

    private <T> Supplier<T> watch(Section section, List<Path> files, Supplier<T> loader) {
        return reloader.watch(files, () -> section.build("cannot use its TLS files", loader));
    }

    private static ServerTls readTls(Section section) {
        if (section.has(Keys.CERTIFICATE) == section.has(Keys.KEYSTORE)) {
            throw section.error("uses TLS, so it needs either certificate and key, or keystore");
        }
        return new ServerTls(
                section.orNull(Keys.CERTIFICATE),
                section.orNull(Keys.KEY),
                section.orNull(Keys.KEYSTORE),
                section.orNull(Keys.INTERMEDIATES),
                section.find(Keys.KEY_PASSWORD).orElse(""),
                ClientTls.versionsFrom(section.get(Keys.TLS_MIN_VERSION)),
                section.get(Keys.TLS_LIBRARY),
                section.orNull(Keys.CLIENT_CA),
                section.get(Keys.CLIENT_CERTIFICATE).equals("required"));
    }

    private static boolean usesTls(Section listener) {
        return List.of("mqtts", "wss").contains(listener.get(Keys.PROTOCOL));
    }

    /** Ignoring these settings would leave an operator believing that a port is encrypted. */
    private static void rejectTlsSettings(Section section, String why) {
        for (Setting<?> setting : Keys.FOR_TLS) {
            if (section.hasOwn(setting)) {
                throw section.error(setting, "is set, but " + why);
            }
        }
    }

    HttpConfig readHttp(Configuration configuration) {
        Section top = configuration.top();
        String host = top.find(Keys.HTTP_BIND).orElse(top.get(Keys.BIND));
        var listeners = new ArrayList<HttpListener>();
        if (top.has(Keys.HTTP_PORT)) {
            listeners.add(new HttpListener(host, (int) top.inRange(Keys.HTTP_PORT, 0, 0xFFFF), null, List.of()));
        }
        if (top.has(Keys.HTTPS_PORT)) {
            int port = (int) top.inRange(Keys.HTTPS_PORT, 0, 0xFFFF);
            ServerTls tls = readTls(top);
            var keys = watch(top, tls.files(), () -> tls.loadKey().managers());
            listeners.add(new HttpListener(host, port, keys, tls.versions()));
        }
        Path keyFile = configuration.apiKeysFile();
        if (Files.exists(keyFile)) {
            reloader.watchShared(ApiKeys.class, keyFile, ApiKeys::new);
        }
        return new HttpConfig(listeners, top.inRange(Keys.HTTP_MAX_CONNECTIONS, 1, Integer.MAX_VALUE), keyFile);
    }
}
