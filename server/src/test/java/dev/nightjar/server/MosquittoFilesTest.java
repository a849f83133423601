package dev.nightjar.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.nightjar.server.testing.TestServer;
import dev.nightjar.testing.Hello;
import dev.nightjar.testing.Packets;
import dev.nightjar.testing.TestClient;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Password and ACL files give the results that Mosquitto 2.1 does, however untidily they were saved. */
class MosquittoFilesTest {
    private static final Map<String, String> PASSWORDS = Map.of(
            "legacy",
            "dusk-legacy-6",
            "homeassistant",
            "dusk-ha-101",
            "bridge",
            "dusk-bridge-101",
            "zigbee2mqtt",
            "dusk-z2m-20000",
            "sensor1",
            "dusk-sensor-6",
            "admin",
            "dusk-admin-1000",
            "zoë hall",
            "pässwörd: 夜鷹 $1",
            "argon",
            "dusk-argon-2id");

    @TempDir
    static Path directory;

    private static TestServer server;

    @BeforeAll
    static void start() throws IOException {
        Files.writeString(
                directory.resolve("passwd"),
                TestServer.untidy(Files.readString(TestServer.SAMPLES.resolve("passwd"))
                        + Files.readString(TestServer.SAMPLES.resolve("passwd-argon2id"))));
        Files.writeString(
                directory.resolve("acl"), TestServer.untidy(Files.readString(TestServer.SAMPLES.resolve("acl"))));
        server = new TestServer(directory, "password_file = 'passwd'\nacl_file = 'acl'\nallow_anonymous = true");
    }

    @AfterAll
    static void stop() {
        server.close();
    }

    @Test
    void everyKindOfHashAdmitsItsPasswordAndNoOther() {
        PASSWORDS.forEach((user, password) -> {
            assertThat(server.login(Hello.of("").user(user, password))).as(user).isZero();
            assertThat(server.login(Hello.of("").user(user, password + "x")))
                    .as(user)
                    .isEqualTo(0x87);
            assertThat(server.login(Hello.of("").user(user, ""))).as(user).isEqualTo(0x87);
        });
        assertThat(server.login(Hello.of("").level(4).user("nobody", "x"))).isEqualTo(5);
    }

    @ParameterizedTest
    @CsvSource(textBlock = """
            , g, public/guestbook, true
            , g, public/news, false
            , g, devices/g/state, true
            , g, users/g/a, false
            legacy, l, public/guestbook, false
            legacy, l, users/legacy/a, true
            legacy, l, users/legacy/audit, false
            admin, a, users/admin/audit, true
            admin, a, $SYS/x, false
            homeassistant, h, zigbee2mqtt/bridge/config, false
            zoë hall, z, rooms/living room/lamp, true
            bridge, cabin, $SYS/broker/connection/cabin/state, true
            bridge, cabin, $SYS/broker/connection/other/state, false
            legacy, a+b, users/legacy/a, false
            zigbee2mqtt, a+b, zigbee2mqtt/x, true
            legacy, a/b, users/legacy/a, true
            legacy, a/b, devices/a/b/state, false
            legacy, l, logs/dev-l, false
            legacy, l, logs/dev-%c, true
            """)
    void publishing(String user, String clientId, String topic, boolean allowed) {
        TestClient client = server.client(
                user == null ? Hello.of(clientId) : Hello.of(clientId).user(user, PASSWORDS.get(user)));
        assertThat(client.publish(topic, "m", 1) < 0x80).isEqualTo(allowed);
        client.disconnect();
    }

    @Test
    void anyoneMaySubscribeToAnythingAndGetsOnlyWhatItMayRead() {
        try (TestClient guest =
                server.client(Hello.of("guest")).subscribe("#", 0).subscribe("$SYS/#", 0)) {
            for (String topic : List.of("public/staff/x", "weather/x", "$SYS/broker/uptime", "public/news")) {
                server.broker.publish(Packets.message(topic, topic, 1)).join();
            }
            assertThat(guest.receive().text()).isEqualTo("public/news");
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            acl_file | topics a | broken:2: a line must begin with
            acl_file | topic reed a | broken:2: the access must be
            acl_file | pattern read a/#/b | not the whole last level
            acl_file | user | nothing follows
            password_file | ann:s3cret | broken:2: the password of "ann" is not a valid hash
            """)
    void aBrokenLineIsNamed(String key, String line, String words, @TempDir Path own) throws IOException {
        Files.writeString(own.resolve("broken"), "\n" + line);
        assertThatThrownBy(() -> new TestServer(own, key + " = 'broken'"))
                .hasMessageContaining(words)
                .hasMessageNotContaining("s3cret");
    }
}
