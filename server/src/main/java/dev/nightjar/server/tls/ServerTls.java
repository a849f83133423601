package dev.nightjar.server.tls;

import dev.nightjar.api.NightjarException;
import dev.nightjar.server.config.Keys;
import dev.nightjar.server.config.Reloader;
import dev.nightjar.server.config.Section;
import dev.nightjar.server.config.Setting;
import io.netty.handler.ssl.ClientAuth;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import java.io.IOException;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What one listener's TLS files hold. Without an authority for clients, there is no trust. */
public record ServerTls(SslContext context, @Nullable ClientTrust trust) {
    /** Loads a listener's files, and again whenever one changes. */
    public static Supplier<ServerTls> watch(Section listener, Reloader reloader) {
        if (listener.has(Keys.CERTIFICATE) == listener.has(Keys.KEYSTORE)) {
            throw listener.mistake("uses TLS, so it needs either certificate and key, or keystore");
        }
        for (Setting<?> setting : List.of(Keys.CRL_FILE, Keys.CLIENT_CERTIFICATE, Keys.CERTIFICATE_IDENTITY)) {
            if (listener.isGiven(setting) && !listener.has(Keys.CLIENT_CA)) {
                throw listener.mistake(setting, "needs client_ca, without which no client is asked for a certificate");
            }
        }
        List<Path> files = Stream.of(Keys.CERTIFICATE, Keys.KEY, Keys.KEYSTORE, Keys.CLIENT_CA, Keys.CRL_FILE)
                .flatMap(setting -> listener.find(setting).stream())
                .toList();
        return reloader.own(files, () -> load(listener));
    }

    private static ServerTls load(Section listener) {
        String password = listener.find(Keys.KEY_PASSWORD).orElse("");
        try {
            KeyAndChain own = listener.has(Keys.KEYSTORE)
                    ? KeyAndChain.fromPkcs12(listener.get(Keys.KEYSTORE), password)
                    : KeyAndChain.fromPem(
                            listener.get(Keys.CERTIFICATE),
                            listener.find(Keys.KEY).orElse(listener.get(Keys.CERTIFICATE)),
                            password);
            var builder = SslContextBuilder.forServer(own.key(), own.chain())
                    .protocols(
                            listener.get(Keys.TLS_MIN_VERSION).equals("1.2")
                                    ? List.of("TLSv1.3", "TLSv1.2")
                                    : List.of("TLSv1.3"));
            ClientTrust trust = null;
            if (listener.has(Keys.CLIENT_CA)) {
                trust = new ClientTrust(listener.get(Keys.CLIENT_CA), listener.find(Keys.CRL_FILE));
                builder.trustManager(trust.authorities)
                        .clientAuth(
                                listener.get(Keys.CLIENT_CERTIFICATE).equals("required")
                                        ? ClientAuth.REQUIRE
                                        : ClientAuth.OPTIONAL);
            }
            return new ServerTls(builder.build(), trust);
        } catch (GeneralSecurityException | IOException | NightjarException e) {
            throw listener.mistake("cannot use its TLS files: " + e.getMessage());
        }
    }
}
