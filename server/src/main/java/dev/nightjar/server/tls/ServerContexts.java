package dev.nightjar.server.tls;

import dev.nightjar.api.NightjarException;
import io.netty.handler.ssl.OpenSsl;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslProvider;
import io.netty.handler.ssl.SupportedCipherSuiteFilter;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.stream.Stream;
import javax.net.ssl.SSLException;
import org.bouncycastle.jce.provider.BouncyCastleProvider;
import org.bouncycastle.jsse.provider.BouncyCastleJsseProvider;

/** One listener's key and settings in each TLS library. A client gets the fastest library that can serve it. */
public final class ServerContexts {
    /** Bouncy Castle logs every handshake. Without a strong reference, its logger would lose the level that is set. */
    private static final java.util.logging.Logger BOUNCY_CASTLE_LOG =
            java.util.logging.Logger.getLogger("org.bouncycastle");

    private final KeyAndChain keyAndChain;
    private final TlsLibrary fastest;
    private final Consumer<SslContextBuilder> settings;
    private final Map<TlsLibrary, SslContext> contexts = new ConcurrentHashMap<>();

    /** Throws if TLS cannot be set up. */
    ServerContexts(KeyAndChain keyAndChain, TlsLibrary fastestAllowed, Consumer<SslContextBuilder> settings) {
        this.keyAndChain = keyAndChain;
        this.settings = settings;
        boolean usualKey = List.of("RSA", "EC").contains(keyAndChain.key().getAlgorithm());
        fastest = fastestAllowed.atLeast(usualKey && OpenSsl.isAvailable() ? TlsLibrary.BORINGSSL : TlsLibrary.JDK);
        contextFor(fastest);
    }

    public SslContext choose(byte[] clientHello) {
        return contextFor(
                ClientHelloInfo.read(clientHello).map(this::libraryFor).orElse(fastest));
    }

    private TlsLibrary libraryFor(ClientHelloInfo hello) {
        return hello.suites().stream()
                .filter(suite -> suite.worksWith(keyAndChain.key()))
                .findFirst()
                .map(best -> best.fastest)
                .orElse(fastest)
                .atLeast(hello.limitsFragments() ? TlsLibrary.JDK.atLeast(fastest) : fastest);
    }

    private SslContext contextFor(TlsLibrary library) {
        return contexts.computeIfAbsent(library, this::make);
    }

    private SslContext make(TlsLibrary library) {
        SslContextBuilder builder = switch (library) {
            case BORINGSSL ->
                SslContextBuilder.forServer(keyAndChain.key(), keyAndChain.chain())
                        .sslProvider(SslProvider.OPENSSL);
            case JDK -> SslContextBuilder.forServer(keyAndChain.managers()).sslProvider(SslProvider.JDK);
            case BOUNCY_CASTLE -> {
                BOUNCY_CASTLE_LOG.setLevel(java.util.logging.Level.OFF);
                var provider = new BouncyCastleJsseProvider(new BouncyCastleProvider());
                yield SslContextBuilder.forServer(keyAndChain.managers(provider))
                        .sslProvider(SslProvider.JDK)
                        .sslContextProvider(provider);
            }
        };
        List<String> suites = Stream.of(CipherSuite.values())
                .filter(suite -> library.atLeast(suite.fastest) == library)
                .map(CipherSuite::name)
                .toList();
        settings.accept(builder.ciphers(suites, SupportedCipherSuiteFilter.INSTANCE));
        try {
            return builder.build();
        } catch (SSLException e) {
            throw new NightjarException("TLS cannot be set up: " + e.getMessage(), e);
        }
    }
}
