package dev.nightjar.server;

import static org.assertj.core.api.Assertions.assertThat;

import dev.nightjar.api.Message;
import dev.nightjar.server.testing.ChildProcess;
import dev.nightjar.server.testing.TestAuthority;
import dev.nightjar.server.testing.TestServer;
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
    Path directory;

    private TestAuthority authority;

    @BeforeEach
    void makeAuthority() throws Exception {
        authority = new TestAuthority(directory);
    }

    private ChildProcess mosquitto(TestServer server, String program, String arguments) throws IOException {
        return ChildProcess.tool(
                directory,
                (program + " -h 127.0.0.1 -p " + server.broker.port() + " --cafile ca.crt -V 5 -q 1 " + arguments)
                        .split(" ", -1));
    }

    private boolean publishes(TestServer server, String arguments) throws Exception {
        try (var pub = mosquitto(server, "mosquitto_pub", "-m m " + arguments)) {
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
                directory.resolve("server.crt"),
                TestServer.untidy(Files.readString(directory.resolve("server.crt"))
                        + Files.readString(directory.resolve("ca.crt"))));
        try (var server = new TestServer(directory, LISTENER + "key_password = 'sesame'")) {
            assertThat(publishes(server, "-t t")).isTrue();
        }
    }

    @ParameterizedTest
    @CsvSource({"1.2, -tls1_2, 0", "1.2, -tls1_3, 0", "1.3, -tls1_2, 1"})
    void aPkcs12FileServesTheAllowedVersions(String min, String offered, int status) throws Exception {
        authority.issue("server");
        authority.openssl("pkcs12 -export -in server.crt -inkey server.key -passout pass:sesame -out server.p12");
        try (var server = new TestServer(
                        directory,
                        "tls_port = 0\nkeystore = 'server.p12'\nkey_password = 'sesame'\ntls_min_version = '" + min
                                + "'");
                var client = ChildProcess.tool(
                        directory, "openssl", "s_client", "-connect", "127.0.0.1:" + server.broker.port(), offered)) {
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
        Files.writeString(directory.resolve("acl"), "pattern u/%u");
        try (var server =
                new TestServer(directory, LISTENER + "client_ca = 'ca.crt'\ncrl_file = 'crl.pem'\nacl_file = 'acl'")) {
            assertThat(publishes(server, "-r -t u/ann --cert ann.crt --key ann.key -u bob"))
                    .isTrue();
            assertThat(publishes(server, "-r -t u/bob --cert bob.crt --key bob.key"))
                    .isTrue();
            assertThat(publishes(server, "-t u/bob --cert ann.crt --key ann.key -u bob"))
                    .isFalse();
            assertThat(publishes(server, "-t u/ann --cert forged.crt --key ann.key"))
                    .isFalse();
            assertThat(publishes(server, "-t u/ann")).isFalse();
            try (var ann = mosquitto(server, "mosquitto_sub", "-t u/+ -C 2 --cert ann.crt --key ann.key");
                    var bob = mosquitto(server, "mosquitto_sub", "-t u/+ --cert bob.crt --key bob.key")) {
                assertThat(List.of(ann.line(), bob.line())).containsOnly("m");
                authority.revoke("bob");
                server.reload();

                assertThat(bob.output()).isEmpty();
                assertThat(publishes(server, "-t u/bob --cert bob.crt --key bob.key"))
                        .isFalse();
                server.broker.publish(Packets.message("u/ann", "still here", 1)).join();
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
        try (var server =
                new TestServer(directory, LISTENER + "client_ca = 'ca.crt'\ntls_library = '" + library + "'")) {
            assertThat(publishes(server, "-t t --cert ann.crt --key ann.key")).isEqualTo(admitted);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"TLSv1.2", "TLSv1.3"})
    void aResumedSessionKeepsItsNameAndCanBeRevoked(String protocol) throws Exception {
        authority.issue("server");
        authority.issue("ann");
        authority.revoke();
        Files.writeString(directory.resolve("acl"), "user ann\ntopic t");
        var ann = (JdkSslContext) new ClientTls()
                .authorities(directory.resolve("ca.crt"))
                .clientCertificate(directory.resolve("ann.crt"), directory.resolve("ann.key"), "")
                .build();
        try (var server =
                new TestServer(directory, LISTENER + "client_ca = 'ca.crt'\ncrl_file = 'crl.pem'\nacl_file = 'acl'")) {
            var sessionsBegan = new HashSet<Long>();
            for (int round = 0; round < 3; round++) {
                if (round == 2) {
                    authority.revoke("ann");
                    server.reload();
                }
                var socket =
                        (SSLSocket) ann.context().getSocketFactory().createSocket("127.0.0.1", server.broker.port());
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
    private String openssl(TestServer server, String options) throws Exception {
        try (var client = ChildProcess.tool(
                directory,
                ("openssl s_client -CAfile ca.crt -verify_return_error -connect 127.0.0.1:" + server.broker.port() + " "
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

    private TestServer serveRetaining(String settings) throws IOException {
        var server = new TestServer(directory, LISTENER + settings);
        server.broker
                .publish(Packets.retained("t", "x".repeat(20_000) + "THE END\n", 0))
                .join();
        return server;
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
        try (var server = serveRetaining("")) {
            for (String suite : suites.split(" ", -1)) {
                assertThat(openssl(
                                server,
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
        try (var server = serveRetaining("")) {
            assertThat(openssl(server, options + " -maxfraglen 512 -tlsextdebug"))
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
        try (var server = serveRetaining("intermediates = 'middle.crt'")) {
            assertThat(openssl(server, "")).contains("THE END");
        }
        concatenate("server.crt", "ca.crt", "middle.crt", "server.crt", "middle.crt");
        concatenate("anns.crt", "ca.crt", "middle.crt", "middle.crt");
        try (var server = serveRetaining("client_ca = 'ca.crt'")) {
            for (String options : List.of("-tls1_2", "-tls1_3", "-tls1_3 -ciphersuites TLS_AES_128_CCM_SHA256")) {
                assertThat(openssl(server, options + " -cert ann.crt -key ann.key -cert_chain anns.crt"))
                        .as(options)
                        .contains("THE END");
                assertThat(openssl(server, options)).doesNotContain("THE END");
            }
        }
    }

    private void concatenate(String target, String... sources) throws IOException {
        var text = new StringBuilder();
        for (String source : sources) {
            text.append(Files.readString(directory.resolve(source)));
        }
        Files.writeString(directory.resolve(target), text);
    }

    @Test
    void aBridgeShowsItsCertificate() throws Exception {
        authority.issue("server");
        authority.issue("edge");
        Files.writeString(directory.resolve("acl"), "user edge\ntopic up");
        var arrived = new LinkedBlockingQueue<Message>();
        try (var cloud = new TestServer(directory, LISTENER + "client_ca = 'ca.crt'\nacl_file = 'acl'");
                var edge = new TestServer(directory, """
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
        try (var server = new TestServer(directory, LISTENER)) {
            Files.copy(
                    directory.resolve("renewed.crt"),
                    directory.resolve("server.crt"),
                    StandardCopyOption.REPLACE_EXISTING);
            server.reload();
            assertThat(List.of(publishes(server, "-t t --insecure"), publishes(server, "-t t")))
                    .containsExactly(true, false);
            Files.copy(
                    directory.resolve("renewed.key"),
                    directory.resolve("server.key"),
                    StandardCopyOption.REPLACE_EXISTING);
            server.reload();
            assertThat(publishes(server, "-t t")).isTrue();
        }
    }

    @Test
    void plainTextOnATlsPortIsLoggedWithoutItsBytes() throws Exception {
        authority.issue("server");
        try (var logs = new Logs();
                var server = new TestServer(directory, LISTENER);
                var client = new TestClient(new SocketPipe(server.broker.port()))) {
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
        Files.writeString(directory.resolve("acl"), "user emailAddress=a@example.com,CN=ann\ntopic t");
        try (var server = new TestServer(
                directory,
                LISTENER
                        + "client_ca = 'ca.crt'\ncrl_file = 'crl.pem'\ncertificate_identity = 'subject'\nacl_file = 'acl'")) {
            assertThat(publishes(server, "-t t --cert ann.crt --key ann.key")).isTrue();
            Files.writeString(directory.resolve("server.key"), "half written");
            authority.revoke("ann");
            server.reload();
            assertThat(publishes(server, "-t t --cert ann.crt --key ann.key")).isFalse();
        }
    }
}
