package dev.nightjar.server;

import static org.assertj.core.api.Assertions.assertThat;

import dev.nightjar.api.Message;
import dev.nightjar.server.tls.ClientTls;
import dev.nightjar.testing.Eventually;
import dev.nightjar.testing.Hello;
import dev.nightjar.testing.Logs;
import dev.nightjar.testing.Packets;
import dev.nightjar.testing.SocketPipe;
import dev.nightjar.testing.TestClient;
import io.netty.handler.ssl.JdkSslContext;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.HashSet;
import java.util.List;
import java.util.concurrent.LinkedBlockingQueue;
import javax.net.ssl.SSLSocket;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class TlsTest {
    private static final String LISTENER = "tls_port = 0\ncertificate = 'server.crt'\nkey = 'server.key'\n";

    @TempDir
    Path folder;

    private Authority authority;

    @BeforeEach
    void makeAuthority() throws Exception {
        authority = new Authority(folder);
    }

    private Program mosquitto(Served served, String program, String arguments) throws IOException {
        return Program.tool(
                folder,
                (program + " -h 127.0.0.1 -p " + served.broker.port() + " --cafile ca.crt -V 5 -q 1 " + arguments)
                        .split(" ", -1));
    }

    private boolean publishes(Served served, String arguments) throws Exception {
        try (var pub = mosquitto(served, "mosquitto_pub", "-m m " + arguments)) {
            return pub.status() == 0 && pub.errors().isEmpty();
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "genrsa -out KEY 2048",
                "genrsa -traditional -out KEY 2048",
                "genrsa -traditional -aes128 -passout pass:sesame -out KEY 2048",
                "ecparam -name prime256v1 -genkey -out KEY",
                "genpkey -algorithm EC -pkeyopt ec_paramgen_curve:P-384 -aes256 -pass pass:sesame -out KEY"
            })
    void keysWorkAsOpensslWritesThemAndAfterAnEditorSavedThem(String keyCommand) throws Exception {
        authority.issue("server", keyCommand, "IP:127.0.0.1");
        Files.writeString(
                folder.resolve("server.crt"),
                Served.untidy(
                        Files.readString(folder.resolve("server.crt")) + Files.readString(folder.resolve("ca.crt"))));
        try (var served = new Served(folder, LISTENER + "key_password = 'sesame'")) {
            assertThat(publishes(served, "-t t")).isTrue();
        }
    }

    @ParameterizedTest
    @CsvSource({"1.2, -tls1_2, 0", "1.2, -tls1_3, 0", "1.3, -tls1_2, 1"})
    void aPkcs12FileServesTheAllowedVersions(String least, String offered, int status) throws Exception {
        authority.issue("server");
        authority.openssl("pkcs12 -export -in server.crt -inkey server.key -passout pass:sesame -out server.p12");
        try (var served = new Served(
                        folder,
                        "tls_port = 0\nkeystore = 'server.p12'\nkey_password = 'sesame'\ntls_min_version = '" + least
                                + "'");
                var client = Program.tool(
                        folder, "openssl", "s_client", "-connect", "127.0.0.1:" + served.broker.port(), offered)) {
            client.process.getOutputStream().close();
            assertThat(client.status()).isEqualTo(status);
        }
    }

    @Test
    void aCertificateNamesItsClientUntilItIsRevoked() throws Exception {
        for (String name : List.of("server", "ann", "bob")) {
            authority.issue(name);
        }
        authority.revoke();
        authority.openssl("req -x509 -key ann.key -out forged.crt -subj /CN=ann");
        Files.writeString(folder.resolve("acl"), "pattern u/%u");
        try (var served =
                new Served(folder, LISTENER + "client_ca = 'ca.crt'\ncrl_file = 'crl.pem'\nacl_file = 'acl'")) {
            assertThat(publishes(served, "-r -t u/ann --cert ann.crt --key ann.key -u bob"))
                    .isTrue();
            assertThat(publishes(served, "-r -t u/bob --cert bob.crt --key bob.key"))
                    .isTrue();
            assertThat(publishes(served, "-t u/bob --cert ann.crt --key ann.key -u bob"))
                    .isFalse();
            assertThat(publishes(served, "-t u/ann --cert forged.crt --key ann.key"))
                    .isFalse();
            assertThat(publishes(served, "-t u/ann")).isFalse();
            try (var ann = mosquitto(served, "mosquitto_sub", "-t u/+ -C 2 --cert ann.crt --key ann.key");
                    var bob = mosquitto(served, "mosquitto_sub", "-t u/+ --cert bob.crt --key bob.key")) {
                assertThat(List.of(ann.line(), bob.line())).containsOnly("m");
                authority.revoke("bob");
                served.reload();

                assertThat(bob.output()).isEmpty();
                assertThat(publishes(served, "-t u/bob --cert bob.crt --key bob.key"))
                        .isFalse();
                served.broker.publish(Packets.message("u/ann", "still here", 1)).join();
                assertThat(ann.output()).containsExactly("still here");
            }
        }
    }

    @ParameterizedTest
    @CsvSource({
        "boringssl, EC -pkeyopt ec_paramgen_curve:P-384, true",
        "boringssl, RSA, true",
        "boringssl, ED25519, false",
        "auto, ED25519, true",
        "auto, EC -pkeyopt ec_paramgen_curve:P-521, true"
    })
    void theLibraryDecidesWhichKeysClientsMayHave(String library, String algorithm, boolean admitted) throws Exception {
        authority.issue("server");
        authority.issue("ann", "genpkey -algorithm " + algorithm + " -out KEY", "DNS:ann");
        try (var served = new Served(folder, LISTENER + "client_ca = 'ca.crt'\ntls_library = '" + library + "'")) {
            assertThat(publishes(served, "-t t --cert ann.crt --key ann.key")).isEqualTo(admitted);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"TLSv1.2", "TLSv1.3"})
    void aResumedSessionKeepsItsNameAndCanBeRevoked(String protocol) throws Exception {
        authority.issue("server");
        authority.issue("ann");
        authority.revoke();
        Files.writeString(folder.resolve("acl"), "user ann\ntopic t");
        var ann = (JdkSslContext) new ClientTls()
                .authorities(folder.resolve("ca.crt"))
                .showing(folder.resolve("ann.crt"), folder.resolve("ann.key"), "")
                .build();
        try (var served =
                new Served(folder, LISTENER + "client_ca = 'ca.crt'\ncrl_file = 'crl.pem'\nacl_file = 'acl'")) {
            var sessionsBegan = new HashSet<Long>();
            for (int round = 0; round < 3; round++) {
                if (round == 2) {
                    authority.revoke("ann");
                    served.reload();
                }
                var socket =
                        (SSLSocket) ann.context().getSocketFactory().createSocket("127.0.0.1", served.broker.port());
                socket.setEnabledProtocols(new String[] {protocol});
                try (var client = new TestClient(new SocketPipe(socket))) {
                    assertThat(client.connect(Hello.of("c"))).isEqualTo(round < 2 ? 0 : 0x87);
                    if (round < 2) {
                        assertThat(client.publish("t", "", 1)).isEqualTo(0x10);
                        sessionsBegan.add(socket.getSession().getCreationTime());
                        client.disconnect();
                    }
                }
            }
            assertThat(sessionsBegan).hasSize(1);
        }
    }

    /** Runs openssl's client through a CONNECT and a SUBSCRIBE, and returns what it prints until the SUBACK or its failure. */
    private String openssl(Served served, String options) throws Exception {
        try (var client = Program.tool(
                folder,
                ("openssl s_client -CAfile ca.crt -verify_return_error -connect 127.0.0.1:" + served.broker.port() + " "
                                + options)
                        .strip()
                        .split(" ", -1))) {
            client.process
                    .getOutputStream()
                    .write(new TestClient(null).encode(Hello.of("c").build(), Packets.subscribe(1, 0, 0, "t")));
            client.process.getOutputStream().flush();
            var output = new StringBuilder();
            for (String line; output.indexOf("THE END") < 0 && (line = client.line()) != null; ) {
                output.append(line).append('\n');
            }
            return output.toString();
        }
    }

    private Served serveRetaining(String settings) throws IOException {
        var served = new Served(folder, LISTENER + settings);
        served.broker
                .publish(Packets.retained("t", "x".repeat(20_000) + "THE END\n", 0))
                .join();
        return served;
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
 EC -pkeyopt ec_paramgen_curve:P-256 | ECDHE-ECDSA-AES128-CCM8 ECDHE-ECDSA-AES128-CCM ECDHE-ECDSA-AES128-SHA256 ECDHE-ECDSA-AES128-SHA ECDHE-ECDSA-CHACHA20-POLY1305 TLS_AES_128_CCM_SHA256 TLS_CHACHA20_POLY1305_SHA256
 RSA | ECDHE-RSA-AES256-SHA384 ECDHE-RSA-CHACHA20-POLY1305 AES128-GCM-SHA256 TLS_AES_128_CCM_8_SHA256
 ED25519 | ECDHE-ECDSA-AES128-GCM-SHA256 TLS_AES_128_GCM_SHA256
 EC -pkeyopt ec_paramgen_curve:P-521 | ECDHE-ECDSA-AES128-GCM-SHA256 TLS_AES_128_GCM_SHA256
 """)
    void aDeviceThatOffersOneSoundSuiteIsServed(String key, String suites) throws Exception {
        authority.issue("server", "genpkey -algorithm " + key + " -out KEY", "IP:127.0.0.1");
        try (var served = serveRetaining("")) {
            for (String suite : suites.split(" ", -1)) {
                assertThat(openssl(
                                served,
                                (suite.startsWith("TLS_") ? "-tls1_3 -ciphersuites " : "-tls1_2 -cipher ") + suite
                                        + " -auth_level 0"))
                        .as(suite)
                        .contains("Cipher is " + suite, "THE END");
            }
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"-tls1_2", "-tls1_3", "-tls1_2 -cipher ECDHE-ECDSA-AES128-CCM8"})
    void aMaximumFragmentLengthIsKeptTo(String options) throws Exception {
        authority.issue("server");
        try (var served = serveRetaining("")) {
            assertThat(openssl(served, options + " -maxfraglen 512 -tlsextdebug"))
                    .contains("max fragment length", "THE END");
        }
    }

    @Test
    void chainsMayBeOutOfOrderRepeatOrLieInAnotherFile() throws Exception {
        authority.issue("middle");
        authority.openssl("req -x509 -new -key middle.key -CA ca.crt -CAkey ca.key -out middle.crt -subj /CN=middle");
        for (String name : List.of("server", "ann")) {
            authority.issue(name);
            authority.openssl(
                    "req -x509 -new -key %1$s.key -CA middle.crt -CAkey middle.key -out %1$s.crt -subj /CN=%1$s -addext basicConstraints=CA:false"
                            .formatted(name));
        }
        try (var served = serveRetaining("intermediates = 'middle.crt'")) {
            assertThat(openssl(served, "")).contains("THE END");
        }
        concatenate("server.crt", "ca.crt", "middle.crt", "server.crt", "middle.crt");
        concatenate("anns.crt", "ca.crt", "middle.crt", "middle.crt");
        try (var served = serveRetaining("client_ca = 'ca.crt'")) {
            for (String options : List.of("-tls1_2", "-tls1_3", "-tls1_3 -ciphersuites TLS_AES_128_CCM_SHA256")) {
                assertThat(openssl(served, options + " -cert ann.crt -key ann.key -cert_chain anns.crt"))
                        .as(options)
                        .contains("THE END");
                assertThat(openssl(served, options)).doesNotContain("THE END");
            }
        }
    }

    private void concatenate(String target, String... sources) throws IOException {
        var text = new StringBuilder();
        for (String source : sources) {
            text.append(Files.readString(folder.resolve(source)));
        }
        Files.writeString(folder.resolve(target), text);
    }

    @Test
    void aBridgeShowsItsCertificate() throws Exception {
        authority.issue("server");
        authority.issue("edge");
        Files.writeString(folder.resolve("acl"), "user edge\ntopic up");
        var arrived = new LinkedBlockingQueue<Message>();
        try (var cloud = new Served(folder, LISTENER + "client_ca = 'ca.crt'\nacl_file = 'acl'");
                var edge = new Served(folder, """
        [[bridge]]
        name = 'cloud'
        address = 'mqtts://127.0.0.1:%d'
        ca = 'ca.crt'
        certificate = 'edge.crt'
        key = 'edge.key'
        report_remotely = false
        [[bridge.topic]]
        pattern = 'up'
        """.formatted(cloud.broker.port()))) {
            cloud.broker.subscribe("up", arrived::add);
            edge.broker.publish(Packets.message("up", "hello", 1)).join();
            assertThat(arrived.take().text()).isEqualTo("hello");
        }
    }

    @Test
    void aRenewedCertificateIsServedOnlyOnceItsKeyHasComeToo() throws Exception {
        authority.issue("server", "genrsa -out KEY 2048", "DNS:old.example");
        authority.issue("renewed");
        try (var served = new Served(folder, LISTENER)) {
            Files.copy(
                    folder.resolve("renewed.crt"), folder.resolve("server.crt"), StandardCopyOption.REPLACE_EXISTING);
            served.reload();
            assertThat(List.of(publishes(served, "-t t --insecure"), publishes(served, "-t t")))
                    .containsExactly(true, false);
            Files.copy(
                    folder.resolve("renewed.key"), folder.resolve("server.key"), StandardCopyOption.REPLACE_EXISTING);
            served.reload();
            assertThat(publishes(served, "-t t")).isTrue();
        }
    }

    @Test
    void plainTextOnATlsPortIsLoggedWithoutItsBytes() throws Exception {
        authority.issue("server");
        try (var logs = new Logs();
                var served = new Served(folder, LISTENER);
                var client = new TestClient(new SocketPipe(served.broker.port()))) {
            client.send(Hello.of("c").user("ann", "s3cret").build());
            Eventually.holds(() -> assertThat(logs.lines()).isNotEmpty());
            assertThat(logs.lines())
                    .singleElement()
                    .asString()
                    .endsWith("this port takes TLS, and it sent something else");
        }
    }

    @Test
    void aSubjectIsSpelledAsOpensslDoesAndRevokedDespiteABrokenRenewal() throws Exception {
        authority.issue("server");
        authority.issue("ann");
        authority.openssl(
                "req -x509 -new -key ann.key -CA ca.crt -CAkey ca.key -out ann.crt -subj /CN=ann/emailAddress=a@example.com -addext basicConstraints=CA:false");
        authority.revoke();
        Files.writeString(folder.resolve("acl"), "user emailAddress=a@example.com,CN=ann\ntopic t");
        try (var served = new Served(
                folder,
                LISTENER
                        + "client_ca = 'ca.crt'\ncrl_file = 'crl.pem'\ncertificate_identity = 'subject'\nacl_file = 'acl'")) {
            assertThat(publishes(served, "-t t --cert ann.crt --key ann.key")).isTrue();
            Files.writeString(folder.resolve("server.key"), "half written");
            authority.revoke("ann");
            served.reload();
            assertThat(publishes(served, "-t t --cert ann.crt --key ann.key")).isFalse();
        }
    }
}
