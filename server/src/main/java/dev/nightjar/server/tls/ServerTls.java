package dev.nightjar.server.tls;

import dev.nightjar.api.NightjarException;
import dev.nightjar.server.config.Keys;
import dev.nightjar.server.util.FileReloader;
import dev.nightjar.server.config.Section;
import dev.nightjar.server.config.Setting;
import io.netty.handler.ssl.ClientAuth;
import java.io.IOException;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.X509TrustManager;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Loads what one listener's TLS files hold. */
public final class ServerTls {
    private static final Logger LOG = LoggerFactory.getLogger(ServerTls.class);

    private ServerTls() {}

    /** Loads a listener's files, and again whenever one changes. */
    public static Supplier<ServerContexts> watch(Section listener, FileReloader reloader) {
        requireKey(listener);
        for (Setting<?> setting : List.of(Keys.CRL_FILE, Keys.CLIENT_CERTIFICATE, Keys.CERTIFICATE_IDENTITY)) {
            if (listener.isExplicit(setting) && !listener.has(Keys.CLIENT_CA)) {
                throw listener.error(setting, "needs client_ca, without which no client is asked for a certificate");
            }
        }
        return reloader.watch(
                files(listener, List.of(Keys.CERTIFICATE, Keys.KEY, Keys.KEYSTORE, Keys.INTERMEDIATES, Keys.CLIENT_CA)),
                () -> load(listener));
    }

    /** Loads the trust in clients by itself, so that a half-renewed server certificate cannot hold up a revocation. */
    public static Supplier<ClientTrust> watchTrust(Section listener, FileReloader reloader) {
        return reloader.watch(files(listener, List.of(Keys.CLIENT_CA, Keys.CRL_FILE)), () -> {
            try {
                return new ClientTrust(listener.get(Keys.CLIENT_CA), listener.find(Keys.CRL_FILE));
            } catch (GeneralSecurityException | IOException | NightjarException e) {
                throw listener.error("cannot use its TLS files: " + e.getMessage());
            }
        });
    }

    private static List<Path> files(Section listener, List<Setting<Path>> settings) {
        return settings.stream()
                .flatMap(setting -> listener.find(setting).stream())
                .toList();
    }

    /** Loads only the server's own certificate, and again whenever it changes. */
    public static Supplier<KeyManagerFactory> watchKeys(Section section, FileReloader reloader) {
        requireKey(section);
        return reloader.watch(
                files(section, List.of(Keys.CERTIFICATE, Keys.KEY, Keys.KEYSTORE, Keys.INTERMEDIATES)),
                () -> section.build(() -> own(section).managers()));
    }

    public static List<String> versions(Section section) {
        return versionsFrom(section.get(Keys.TLS_MIN_VERSION));
    }

    public static List<String> versionsFrom(String oldest) {
        return oldest.equals("1.2") ? List.of("TLSv1.3", "TLSv1.2") : List.of("TLSv1.3");
    }

    private static void requireKey(Section section) {
        if (section.has(Keys.CERTIFICATE) == section.has(Keys.KEYSTORE)) {
            throw section.error("uses TLS, so it needs either certificate and key, or keystore");
        }
    }

    private static KeyAndChain own(Section section) {
        String password = section.find(Keys.KEY_PASSWORD).orElse("");
        KeyAndChain own = section.has(Keys.KEYSTORE)
                ? KeyAndChain.fromPkcs12(section.get(Keys.KEYSTORE), password)
                : KeyAndChain.fromPem(
                        section.get(Keys.CERTIFICATE),
                        section.find(Keys.KEY).orElse(section.get(Keys.CERTIFICATE)),
                        password);
        return section.find(Keys.INTERMEDIATES)
                .map(Pem::certificates)
                .map(own::completedFrom)
                .orElse(own);
    }

    private static ServerContexts load(Section listener) {
        try {
            KeyAndChain own = own(listener);

            if (own.chain().get(0).getNotAfter().toInstant().isBefore(Instant.now())) {
                LOG.warn(
                        "The certificate of port {} has expired, so clients will refuse it",
                        listener.get(Keys.LISTENER_PORT));
            }
            X509TrustManager clients = listener.has(Keys.CLIENT_CA)
                    ? new ClientTrust(listener.get(Keys.CLIENT_CA), Optional.empty()).authorities
                    : null;
            // No ClientHello tells which key the client's certificate will have, and BoringSSL takes too few kinds.
            String library = listener.get(Keys.TLS_LIBRARY);
            boolean needsJdk = library.equals("jdk") || (library.equals("auto") && clients != null);
            return new ServerContexts(own, needsJdk ? TlsLibrary.JDK : TlsLibrary.BORINGSSL, builder -> {
                builder.protocols(versions(listener));
                if (clients != null) {
                    builder.trustManager(clients)
                            .clientAuth(
                                    listener.get(Keys.CLIENT_CERTIFICATE).equals("required")
                                            ? ClientAuth.REQUIRE
                                            : ClientAuth.OPTIONAL);
                }
            });
        } catch (GeneralSecurityException | IOException | NightjarException e) {
            throw listener.error("cannot use its TLS files: " + e.getMessage());
        }
    }
}
