package dev.nightjar;

import static org.assertj.core.api.Assertions.assertThat;

import dev.nightjar.api.Verdict;
import dev.nightjar.bridge.BridgeTopic;
import dev.nightjar.testing.Eventually;
import java.nio.file.Path;
import java.security.KeyStore;
import java.util.List;
import java.util.concurrent.LinkedBlockingQueue;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class JdkTlsTest {
    private static final char[] PASSWORD = "password".toCharArray();

    @TempDir
    Path directory;

    /** Returns a context that shows a new self-signed certificate for localhost, and trusts only that. */
    private SSLContext selfTrusting(String name) throws Exception {
        Path file = directory.resolve(name + ".p12");
        Process keytool = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "keytool")
                                .toString(),
                        "-genkeypair",
                        "-keyalg",
                        "EC",
                        "-dname",
                        "CN=" + name,
                        "-ext",
                        "san=dns:localhost",
                        "-storepass",
                        new String(PASSWORD),
                        "-keystore",
                        file.toString())
                .start();
        assertThat(keytool.waitFor()).isZero();
        KeyStore store = KeyStore.getInstance(file.toFile(), PASSWORD);
        KeyManagerFactory keys = KeyManagerFactory.getInstance("PKIX");
        keys.init(store, PASSWORD);
        TrustManagerFactory trust = TrustManagerFactory.getInstance("PKIX");
        trust.init(store);
        SSLContext context = SSLContext.getInstance("TLS");
        context.init(keys.getKeyManagers(), trust.getTrustManagers(), null);
        return context;
    }

    private static Nightjar bridgedTo(String address, SSLContext context) {
        return Nightjar.builder()
                .port(0)
                .inMemory()
                .bridge(Bridge.to("b", address).tls(context).topic(BridgeTopic.of(BridgeTopic.Direction.OUT, "#")))
                .start();
    }

    @Test
    void listenersAndBridgesTakeAContextOfTheJdkAndVerifyWithIt() throws Exception {
        SSLContext context = selfTrusting("hub");
        var certificates = new LinkedBlockingQueue<Integer>();
        try (var hub = Nightjar.builder()
                .inMemory()
                .listener(Listener.tcp(0).tls(context))
                .listener(Listener.tcp(0).mutualTls(context))
                .authenticator(login -> {
                    certificates.add(login.certificates().size());
                    return Verdict.allowAnonymously();
                })
                .start()) {
            for (int listener = 0; listener < 2; listener++) {
                try (var edge = bridgedTo(
                        "mqtts://localhost:" + hub.addresses().get(listener).getPort(), context)) {
                    assertThat(certificates.take()).isEqualTo(listener);
                }
            }
            try (var distrusting = bridgedTo("mqtts://localhost:" + hub.port(), selfTrusting("other"));
                    var wrongName = bridgedTo("mqtts://127.0.0.1:" + hub.port(), context)) {
                for (Nightjar edge : List.of(distrusting, wrongName)) {
                    Eventually.holds(() ->
                            assertThat(edge.admin().bridges().get(0).problem()).contains("TLS failed"));
                }
            }
        }
    }
}
