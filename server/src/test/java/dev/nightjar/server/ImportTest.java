package dev.nightjar.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.nightjar.api.NightjarException;
import dev.nightjar.server.config.Configuration;
import dev.nightjar.server.config.Keys;
import dev.nightjar.server.config.mosquitto.MosquittoImport;
import dev.nightjar.server.testing.TestServer;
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
    Path directory;

    private MosquittoImport of(String conf) throws IOException {
        return new MosquittoImport(Files.writeString(directory.resolve("mosquitto.conf"), conf));
    }

    private static String relative(MosquittoImport imported) {
        return imported.toml().replace(Path.of("").toAbsolutePath() + "/", "");
    }

    @Test
    void aHomeSetupIsConvertedAndTheRestListed() throws IOException {
        MosquittoImport imported = of(TestServer.untidy(Files.readString(TestServer.SAMPLES.resolve("home.conf"))));
        assertThat(relative(imported)).isEqualTo("""
                data_dir = "data/nightjar-data"
                receive_maximum = 40
                packet_bytes = 1048576
                max_session_expiry_seconds = 1209600
                sys_interval_seconds = 30

                [[listener]]
                port = 1883
                bind = "0.0.0.0"
                protocol = "mqtt"
                allow_anonymous = false
                password_file = "passwd"
                acl_file = "acl"
                """);
        assertThat(imported.notes()).anyMatch(note -> note.endsWith("max_queued_messages: not carried over"));
    }

    @Test
    void eachListenerKeepsItsOwnSettings() {
        Configuration configuration = Configuration.parse(
                "imported", relative(new MosquittoImport(TestServer.SAMPLES.resolve("tls-websockets.conf"))));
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

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
 connection a b;addresses h:1 # in the workshop;topic # in 1 # all | name = "a";address = ["mqtt://h:1"];pattern = "#";qos = 1
 connection a;address h;clientid shed;username ann;password a #b;topic t | client_id = "shed";username = "ann";password = "a #b"
 connection a;address h;topic t;bridge_cafile /c;bridge_alpn mqtt;bridge_insecure true;try_private 0 | alpn = ["mqtt"];verify_name = false;bridge_bit = false
 listener 1;certfile /c;cafile /a;allow_anonymous true | intermediates = "/a"
 listener 1;plugin /usr/lib/mosquitto_password_file.so;auth_opt_password_file /p | password_file = "/p"
 plugin_load acl mosquitto_acl_file.so;plugin_opt_acl_file /a;allow_anonymous true;listener 1;plugin_use acl | acl_file = "/a"
 listener 1 ::;listener 1 0.0.0.0;allow_anonymous true | bind = "::"
 max_connections 0x10;allow_anonymous true;listener 1 127.0.0.1 | port = 1883;max_connections = 16
 """)
    void linesMeanWhatTheyDoInMosquitto(String conf, String lines) throws IOException {
        String toml = of(conf.replace(';', '\n')).toml();
        assertThat(toml.lines()).contains(lines.split(";", -1)).noneMatch(line -> line.contains("workshop"));
        assertThat(Configuration.parse("imported", toml).listeners()).hasSize(conf.contains("0x10") ? 2 : 1);
    }

    @Test
    void includedFilesCountAndNoListenerMeansLoopback() throws IOException {
        Files.writeString(
                Files.createDirectory(directory.resolve("conf.d")).resolve("a.conf"), "password_file /etc/passwords");
        assertThat(of("include_dir " + directory.resolve("conf.d")).toml())
                .contains("bind = \"127.0.0.1\"", "allow_anonymous = false", "/etc/passwords");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            listener 1;allow_anonymous true;plugin dynamic_security.so | conf:3: the plugin "dynamic_security.so" cannot be carried over
            listener 1;allow_anonymous true;mount_point tenant/ | "mount_point" cannot be carried over
            listener 1;allow_anonymous true;bind_interface lo | "bind_interface" cannot be carried over
            listener 1;allow_anonymous true;psk_hint x | "psk_hint" cannot be carried over
            listener 1;allow_anonymous true;require_certificate true | "require_certificate" cannot be carried over
            listener 1 127.0.0.1 | admits nobody
            listener 1;auth_plugin some-login.so | "some-login.so"
            listener 1;allow_anonymous true;accept_protocol_versions 5 | "accept_protocol_versions" cannot be carried over
            listener 1;allow_anonymous true;certfile c;ciphers HIGH | "ciphers" cannot be carried over
            listener 1;allow_anonymous true;clientid_prefixes false | "clientid_prefixes" cannot be carried over
            listener 1 ::;max_qos 1;listener 1 0.0.0.0;allow_anonymous true | need the same settings
            connection c;address h;topic a;bridge_bind_address 127.0.0.1 | might not connect
            connection c;address h;topic a;bridge_cafile a;bridge_capath b | "bridge_capath" cannot be carried over
            password_file a;plugin mosquitto_password_file.so;plugin_opt_password_file b | only one such file
            listener 1;certfile c;require_certificate true;cafile a | admits nobody
            listener 1;allow_anonymous yes | must be true or false
            listener 1;allow_anonymous true;socket_domain ipv6 | would open on IPv4 too
            listener 0 /run/socket | no Unix sockets
            connection c;address h;topic a sideways | conf:3: the direction must be
            connection c;address h;bridge_max_packet_size 9 | "bridge_max_packet_size" cannot be carried over
            acl_file a;per_listener_settings true | must come before
            """)
    void whatWouldBeMoreOpenFails(String conf, String words) {
        assertThatThrownBy(() -> of(conf.replace(';', '\n')))
                .isInstanceOf(NightjarException.class)
                .hasMessageContaining(words);
    }

    @Test
    void theHighestKeepAliveIsNoLimit() throws IOException {
        String open = "listener 1\nallow_anonymous true\n";
        assertThat(of(open + "max_keepalive 65534").toml()).contains("max_keep_alive_seconds = 65534");
        assertThat(of(open + "max_keepalive 65535").toml()).doesNotContain("max_keep_alive_seconds");
    }
}
