package dev.nightjar.server;

import static java.nio.charset.StandardCharsets.UTF_16;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.nightjar.api.Limit;
import dev.nightjar.server.config.ConfigException;
import dev.nightjar.server.config.Configuration;
import dev.nightjar.server.config.Keys;
import dev.nightjar.server.config.Section;
import dev.nightjar.server.config.ServerConfig;
import dev.nightjar.server.config.Setting;
import dev.nightjar.server.testing.SettingsTables;
import dev.nightjar.server.testing.TestServer;
import dev.nightjar.testing.Logs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ConfigurationTest {
    @TempDir
    Path directory;

    private Configuration load(String toml, Map<String, String> environment, Map<Setting<?>, String> flags)
            throws IOException {
        return Configuration.load(Files.writeString(directory.resolve("n.toml"), toml), environment, flags);
    }

    private static List<String> listeners(Configuration configuration) {
        return configuration.listeners().stream()
                .map(each -> each.get(Keys.PROTOCOL) + " " + each.get(Keys.BIND) + ":" + each.get(Keys.LISTENER_PORT))
                .toList();
    }

    @Test
    void theReferencePageListsExactlyTheSettings() throws IOException {
        assertThat(SettingsTables.rowsOf("configuration.md"))
                .isEqualTo(SettingsTables.rowsFor(Keys.in(Setting.Scope.values())));
    }

    @Test
    void aFlagBeatsAVariableWhichBeatsTheTopOfTheFileButNotAListenersOwn() throws IOException {
        Configuration configuration = load(
                TestServer.untidy("""
                threads = 1
                log_level = "warn"
                packet_bytes = "1MiB"
                password_file = "passwords" # für alle
                [[listener]]
                port = 1
                [[listener]]
                port = 2
                bind = "::1"
                password_file = ""
                """),
                Map.of("NIGHTJAR_THREADS", "2", "NIGHTJAR_LOG_LEVEL", "error", "NIGHTJAR_PASSWORD_FILE", ""),
                Map.of(Keys.THREADS, "3", Keys.BIND, "localhost"));
        Section top = configuration.top();
        assertThat(List.of(
                        top.get(Keys.THREADS), top.get(Keys.LOG_LEVEL), top.get(Keys.LIMITS.get(Limit.PACKET_BYTES))))
                .isEqualTo(List.of(3L, "error", 1L << 20));
        assertThat(listeners(configuration)).containsExactly("mqtt localhost:1", "mqtt ::1:2");
        assertThat(configuration.listeners())
                .map(each -> each.find(Keys.PASSWORD_FILE))
                .containsExactly(Optional.of(directory.resolve("passwords")), Optional.empty());
    }

    @Test
    void portFlagsReplaceAllOtherListeners() throws IOException {
        assertThat(listeners(load("", Map.of(), Map.of()))).containsExactly("mqtt 127.0.0.1:1883", "ws 127.0.0.1:8083");
        assertThat(listeners(load("port = 1\n[[listener]]\nport = 2", Map.of(), Map.of(Keys.WS_PORT, "3"))))
                .containsExactly("ws 127.0.0.1:3");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            ;pasword_file = 'x' | n.toml:2:1: unknown key "pasword_file"; did you mean "password_file"?
            [[listeners]] | did you mean "listener"?
            [listener] | with double brackets
            [[listener]];port = 1;threads = 2 | n.toml:3:1: "threads" belongs at the top of the file
            [[listener]];bind = 'localhost' | this listener needs port
            port = 'many' | n.toml:1:1: port must be a whole number
            port = 70000 | from 0 to 65535
            jwt_secret = s3cret | n.toml:1:14: this is not valid TOML
            jwt_secret = 's3cret' | n.toml:1:1: jwt_secret is wrong: it must have at least 32 bytes
            auth_url = 'ftp://s3cret' | must be a valid http:// or https:// URL
            packet_bytes = '1 parsec' | a size such as "16MiB"
            receive_maximum = 0 | n.toml:1:1: receive_maximum is wrong
            acl_file = 'absent' | there is no such file
            bind = '0.0.0.0' | without authentication
            allow_anonymous = false | nobody could connect
            tls_port = 1 | needs either certificate and key, or keystore
            certificate = 'c.pem' | no listener uses TLS
            [[listener]];port = 1;client_ca = 'c.pem' | use mqtts or wss
            port = 1;ws_port = 1 | same address and port
            allowed_origins = ['https://a.example/path'] | is no origin
            trusted_proxies = ['proxy.example'] | is no IP address
            """)
    void anErrorIsNamedWithItsPlaceAndWithoutSecrets(String toml, String words) {
        assertThatThrownBy(() -> ServerConfig.read(load(toml.replace(';', '\n'), Map.of(), Map.of())))
                .isInstanceOf(ConfigException.class)
                .hasMessageContaining(words)
                .hasMessageNotContaining("s3cret");
    }

    @Test
    void aFileInAnotherEncodingIsNamedAsSuch() throws IOException {
        Path file = Files.writeString(directory.resolve("n.toml"), "port = 1", UTF_16);
        assertThatThrownBy(() -> Configuration.load(file, Map.of(), Map.of())).hasMessageContaining("is not UTF-8");
    }

    @Test
    void whatKubernetesSetsForAServiceIsIgnored() throws IOException {
        try (var logs = new Logs()) {
            Map<String, String> variables = Map.of(
                    "NIGHTJAR_PORT",
                    "tcp://192.0.2.1:1883",
                    "NIGHTJAR_HTTP_PORT",
                    "tcp://192.0.2.1:80",
                    "NIGHTJAR_SERVICE_HOST",
                    "192.0.2.1",
                    "NIGHTJAR_SERVICE_PORT",
                    "1883",
                    "NIGHTJAR_SERVICE_PORT_MQTT",
                    "1883",
                    "NIGHTJAR_PORT_1883_TCP",
                    "tcp://192.0.2.1:1883",
                    "NIGHTJAR_PORT_1883_TCP_PORT",
                    "1883");
            assertThat(listeners(load("port = 7", variables, Map.of()))).containsExactly("mqtt 127.0.0.1:7");
            assertThat(logs.lines()).isEmpty();
        }
    }
}
