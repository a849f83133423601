package dev.nightjar.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.nightjar.api.NightjarException;
import dev.nightjar.server.config.Configuration;
import dev.nightjar.server.config.Keys;
import dev.nightjar.server.mosquitto.Import;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ImportTest {
    @TempDir
    Path folder;

    private Import of(String conf) throws IOException {
        return new Import(Files.writeString(folder.resolve("mosquitto.conf"), conf));
    }

    private static String relative(Import imported) {
        return imported.toml().replace(Path.of("").toAbsolutePath() + "/", "");
    }

    @Test
    void aHomeIsCarriedOverAndTheRestListed() throws IOException {
        Import imported = of(Served.untidy(Files.readString(Served.SAMPLES.resolve("home.conf"))));
        assertThat(relative(imported)).isEqualTo("""
                data_dir = "data/nightjar-data"
                receive_maximum = 40
                packet_bytes = 1048576
                max_session_expiry_seconds = 1209600

                [[listener]]
                port = 1883
                protocol = "mqtt"
                bind = "0.0.0.0"
                allow_anonymous = false
                password_file = "passwd"
                acl_file = "acl"
                """);
        assertThat(imported.notes()).anyMatch(note -> note.endsWith("max_queued_messages: not carried over"));
    }

    @Test
    void eachListenerKeepsItsOwnSettings() {
        Configuration configuration =
                Configuration.parse("imported", relative(new Import(Served.SAMPLES.resolve("tls-websockets.conf"))));
        assertThat(configuration.listeners())
                .map(each -> Stream.of(
                                Keys.LISTENER_PORT,
                                Keys.PROTOCOL,
                                Keys.BIND,
                                Keys.ALLOW_ANONYMOUS,
                                Keys.PASSWORD_FILE,
                                Keys.ACL_FILE,
                                Keys.CLIENT_CA)
                        .flatMap(setting -> each.find(setting).stream().map(String::valueOf))
                        .collect(Collectors.joining(" ")))
                .containsExactly(
                        "1883 mqtt 127.0.0.1 true",
                        "8883 mqtts 0.0.0.0 false acl certs/ca.crt",
                        "8084 wss 0.0.0.0 false passwd acl",
                        "9001 ws 0.0.0.0 true passwd acl");
    }

    @Test
    void includedFilesCountAndNoListenerMeansLoopback() throws IOException {
        Files.writeString(
                Files.createDirectory(folder.resolve("conf.d")).resolve("a.conf"), "password_file /etc/passwords");
        assertThat(of("include_dir " + folder.resolve("conf.d")).toml())
                .contains("bind = \"127.0.0.1\"", "allow_anonymous = false", "/etc/passwords");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            listener 1;allow_anonymous true;plugin dynamic_security.so | conf:3: "plugin" cannot be carried over
            listener 1;allow_anonymous true;mount_point tenant/ | "mount_point" cannot be carried over
            listener 1;allow_anonymous true;bind_interface lo | "bind_interface" cannot be carried over
            listener 1;allow_anonymous true;psk_hint x | "psk_hint" cannot be carried over
            listener 1;allow_anonymous true;require_certificate true | "require_certificate" cannot be carried over
            listener 1;allow_anonymous true;use_username_as_clientid true | cannot be carried over
            listener 1 127.0.0.1 | admits nobody
            listener 1;certfile c;require_certificate true;cafile a | admits nobody
            listener 1;allow_anonymous yes | must be true or false
            listener 1;allow_anonymous true;socket_domain ipv6 | would open on IPv4 too
            listener 0 /run/socket | no Unix sockets
            connection c;address h;topic a sideways | conf:3: the direction must be
            acl_file a;per_listener_settings true | must come before
            """)
    void whatWouldBeMoreOpenFails(String conf, String words) {
        assertThatThrownBy(() -> of(conf.replace(';', '\n')))
                .isInstanceOf(NightjarException.class)
                .hasMessageContaining(words);
    }
}
