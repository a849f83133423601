package dev.nightjar.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.nightjar.api.Message;
import dev.nightjar.server.config.BridgeKeys;
import dev.nightjar.server.config.mosquitto.MosquittoImport;
import dev.nightjar.server.testing.ChildProcess;
import dev.nightjar.server.testing.SettingsTables;
import dev.nightjar.server.testing.TestAuthority;
import dev.nightjar.server.testing.TestServer;
import dev.nightjar.testing.Eventually;
import dev.nightjar.testing.Packets;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BridgeConfigurationTest {
    @TempDir
    Path directory;

    @Test
    void thePageListsExactlyTheSettings() throws IOException {
        assertThat(SettingsTables.rowsOf("bridges.md"))
                .isEqualTo(SettingsTables.rowsFor(
                        Stream.concat(BridgeKeys.OF_BRIDGE.stream(), BridgeKeys.OF_TOPIC.stream())
                                .toList()));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            address = 'h' | needs at least one [[bridge.topic]]
            address = 'h';[[bridge.topic]];pattern = 'a/#/b' | has a # that is not the whole last level
            address = 'h';[[bridge.topic]];patern = 'a' | did you mean "pattern"
            [[bridge.topic]];pattern = 'a';address = 'h' | belongs to the bridge
            address = 'mqtt://u:secret@h';[[bridge.topic]];pattern = 'a' | a URL without a user name
            """)
    void anErrorNamesItsPlace(String lines, String words) {
        assertThatThrownBy(() -> new TestServer(
                        directory,
                        TestServer.untidy("[[bridge]]\nname = 'b'\n" + lines.replace(';', '\n'))
                                .substring(1)))
                .hasMessageContaining("nightjar.toml:")
                .hasMessageContaining(words)
                .hasMessageNotContaining("secret");
    }

    @ParameterizedTest
    @CsvSource({"tls_port, mqtts", "wss_port, wss"})
    void onlyATrustedCertificateForTheRightNameIsAccepted(String port, String scheme) throws Exception {
        new TestAuthority(directory).issue("server");
        try (var hub = new TestServer(directory, port + " = 0\ncertificate = 'server.crt'\nkey = 'server.key'")) {
            String url = scheme + "://%s:" + hub.broker.port();
            for (String wrong : List.of(url.formatted("localhost") + " --cafile ca.crt", url.formatted("127.0.0.1"))) {
                try (var pub = NightjarCommand.start(directory, ("pub -t t -n --url " + wrong).split(" ", -1))) {
                    assertThat(pub.status()).isOne();
                    assertThat(pub.errors()).singleElement().asString().contains("TLS failed");
                }
            }
            var received = new LinkedBlockingQueue<Message>();
            hub.broker.subscribe("remote/t", received::add);
            try (var edge = new TestServer(
                    directory,
                    "[[bridge]]\nname = 'b'\nca = 'ca.crt'\naddress = '" + url.formatted("127.0.0.1")
                            + "'\n[[bridge.topic]]\npattern = '#'\nremote_prefix = 'remote/'")) {
                edge.broker
                        .publish(Packets.message("t", "x".repeat(300_000), 1))
                        .join();
                assertThat(received.take().payload()).hasSize(300_000);
            }
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
 serial-7  | ca = 'ca.crt'                           | No subject alternative names
 serial-7  | ca = 'ca.crt';server_name = 'serial-7'  |
 web_app   | ca = 'ca.crt';server_name = 'web_app'   |
 serial-7  | ca = 'ca.crt';server_name = 'serial-8'  | serial-8
 serial-7  | ca = 'ca.crt';verify_name = false       |
 serial-7  | verify_name = false                     | certification path
 serial-7  | pinned_certificate = 'server.crt'       |
 serial-7  | pinned_certificate = 'ca.crt'           | not the pinned one
 127.0.0.1 | ca = 'ca.crt'                           |
 """)
    void theRemoteBrokerIsKnownByItsNameAnotherNameOrItsCertificate(String commonName, String settings, String problem)
            throws Exception {
        var authority = new TestAuthority(directory);
        authority.issue("server");
        authority.openssl(
                "req -x509 -new -key server.key -CA ca.crt -CAkey ca.key -out server.crt -addext basicConstraints=CA:false -subj /CN="
                        + commonName);
        try (var hub = new TestServer(directory, "tls_port = 0\ncertificate = 'server.crt'\nkey = 'server.key'");
                var edge = new TestServer(directory, bridgeTo(hub.broker.port(), settings))) {
            Eventually.holds(() -> assertThat(edge.broker.admin().bridges().get(0))
                    .matches(state -> problem == null
                            ? state.connected()
                            : state.problem().contains(problem)));
        }
    }

    private static String bridgeTo(int port, String settings) {
        return "[[bridge]]\nname = 'b'\naddress = '127.0.0.1:" + port + "'\n" + settings.replace(';', '\n')
                + "\n[[bridge.topic]]\npattern = '#'";
    }

    @Test
    void aBridgeOffersItsAlpnAndAsksForACleanSession() throws Exception {
        new TestAuthority(directory).issue("server");
        int port = ChildProcess.freePort();
        try (var remote = ChildProcess.tool(
                        directory,
                        ("openssl s_server -cert server.crt -key server.key -alpn mqtt -accept 127.0.0.1:" + port)
                                .split(" ", -1));
                var edge = new TestServer(directory, bridgeTo(port, "ca = 'ca.crt';alpn = 'mqtt'"))) {
            while (!remote.line().contains("ALPN protocols selected: mqtt")) {}
            assertThat(edge.broker.admin().bridges()).hasSize(1);
        }
        try (var hub = new TestServer(directory, "");
                var edge = new TestServer(directory, bridgeTo(hub.broker.port(), "clean_session = true"))) {
            Eventually.holds(() -> assertThat(
                            hub.broker.admin().session("b").orElseThrow().durable())
                    .isFalse());
            assertThat(edge.broker.admin().session("$bridge/b").orElseThrow().durable())
                    .isTrue();
        }
    }

    @Test
    void aConnectionBlockIsImported() throws IOException {
        var imported =
                new MosquittoImport(Files.writeString(directory.resolve("mosquitto.conf"), TestServer.untidy("""
                connection house
                addresses one ::1:1884
                remote_clientid cabin
                restart_timeout 2 60
                cleansession true
                        topic "a b/#" both 1 "" sites/cabin/
                topic c
                """)));
        assertThat(imported.toml()).endsWith("""
                [[bridge]]
                name = "house"
                address = ["mqtt://one:1883", "mqtt://[::1]:1884"]
                version = "3.1.1"
                client_id = "cabin"
                longest_retry_seconds = 60
                clean_session = true

                [[bridge.topic]]
                pattern = "a b/#"
                direction = "both"
                qos = 1
                local_prefix = ""
                remote_prefix = "sites/cabin/"

                [[bridge.topic]]
                pattern = "c"
                direction = "out"
                qos = 0
                """);
        assertThat(imported.notes()).isEmpty();
    }
}
