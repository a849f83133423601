package dev.nightjar.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.nightjar.api.PasswordHash;
import dev.nightjar.server.testing.ChildProcess;
import dev.nightjar.server.testing.TestServer;
import dev.nightjar.testing.Eventually;
import dev.nightjar.testing.Hello;
import dev.nightjar.testing.SocketPipe;
import dev.nightjar.testing.TestClient;
import io.netty.handler.codec.mqtt.MqttMessage;
import io.netty.handler.codec.mqtt.MqttMessageType;
import io.netty.handler.codec.mqtt.MqttPublishMessage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The users command, against a server in this JVM. What it imports must decide as a real Mosquitto does. */
class UsersCommandTest {
    private static final String HASH =
            PasswordHash.create("pw".getBytes(UTF_8), 101, false).text();
    private static final List<String> TOPICS =
            List.of("a", "a/b", "a/secret", "b", "b/c", "dev/ann/x", "dev/c-bob/x", "dev/c-/x", "$x/y");
    private static final List<String> FILTERS =
            List.of("#", "a/#", "a/+", "a/b", "a/secret", "b/#", "+/c", "dev/#", "$x/#", "$SYS/#");

    @TempDir
    Path directory;

    private TestServer server;

    @BeforeEach
    void start() throws IOException {
        server = TestServer.withHttp(
                directory, "user_database = true\nallow_anonymous = true\nsys_interval_seconds = 0");
    }

    @AfterEach
    void stop() {
        server.close();
    }

    private String[] withApi(String... words) {
        return Stream.concat(
                        Stream.concat(Stream.of("users"), Stream.of(words)),
                        Stream.of("--url", server.httpAddress().toString(), "--api-keys-file", "keys"))
                .toArray(String[]::new);
    }

    private List<String> users(int status, String... words) throws Exception {
        return NightjarCommand.run(status, directory, withApi(words));
    }

    @Test
    void aUserIsAddedGivenRulesAndDeleted() throws Exception {
        try (ChildProcess add = NightjarCommand.start(directory, withApi("add", "a b"))) {
            add.process.outputWriter(UTF_8).append("pw\n").close();
            assertThat(add.status()).isZero();
        }
        users(0, "rules", "--user", "a b", "deny publish t/1", "allow publish t/+");
        try (TestClient client = server.client(Hello.of("c").user("a b", "pw"))) {
            assertThat(List.of(client.publish("t/1", "", 1), client.publish("t/2", "", 1)))
                    .containsExactly(0x87, 0x10);
            assertThat(users(0, "list")).containsExactly("a b");
            users(0, "delete", "a b");
            assertThat(client.expectDisconnect()).isEqualTo(0x87);
        }
    }

    @Test
    void aPasswordFileAndAnAclFileDecideAsInMosquitto() throws Exception {
        Files.writeString(directory.resolve("passwd"), "ann:%s\nbob:%<s\nroot:%<s\na+:%<s\n".formatted(HASH));
        Files.writeString(directory.resolve("acl"), """
                topic read a/#
                topic write b
                user root
                topic #
                topic $x/#
                user ann
                topic readwrite a/#
                topic deny a/secret
                topic read b/+
                user bob
                topic write dev/ann/x
                pattern write dev/%c/#
                pattern deny dev/%u/x
                pattern read b
                """);
        assertDecidesAlike("password_file passwd\nacl_file acl", "--password-file", "passwd", "--acl-file", "acl");
    }

    @Test
    void aDynamicSecurityFileDecidesAsInMosquitto() throws Exception {
        Path plugin;
        try (Stream<Path> files = Files.find(
                Path.of("/usr/lib"), 2, (file, attributes) -> file.endsWith("mosquitto_dynamic_security.so"))) {
            plugin = files.findFirst().orElseThrow();
        }
        Files.writeString(directory.resolve("dynsec.json"), dynamicSecurity());
        assertDecidesAlike(
                "plugin " + plugin + "\nplugin_opt_config_file dynsec.json", "--dynamic-security", "dynsec.json");
        assertThat(server.broker.admin().rulesForAll())
                .as("what other users gain")
                .isEmpty();
    }

    private static String dynamicSecurity() {
        String[] hash = HASH.split("\\$", -1);
        return """
                {'defaultACLAccess': {'publishClientSend': false, 'publishClientReceive': true, 'subscribe': false, 'unsubscribe': true},
                 'anonymousGroup': 'guests',
                 'clients': [
                  {'username': 'root', LOGIN, 'roles': [{'rolename': 'all'}]},
                  {'username': 'ann', LOGIN, 'roles': [{'rolename': 'wide', 'priority': 1}, {'rolename': 'narrow', 'priority': 2}]},
                  {'username': 'bob', LOGIN, 'roles': [{'rolename': 'narrow'}]},
                  {'username': 'cy', LOGIN, 'roles': []},
                  {'username': 'a+', LOGIN, 'disabled': true},
                  {'username': 'bound', LOGIN, 'clientid': 'other'}],
                 'groups': [
                  {'groupname': 'guests', 'roles': [{'rolename': 'wide'}, {'rolename': 'narrow'}], 'clients': [{'username': 'cy', 'priority': 1}]},
                  {'groupname': 'staff', 'roles': [{'rolename': 'all'}], 'clients': [{'username': 'bob'}, {'username': 'cy', 'priority': 5}]}],
                 'roles': [
                  {'rolename': 'all', 'acls': [
                   {'acltype': 'publishClientSend', 'topic': '#', 'allow': true},
                   {'acltype': 'publishClientSend', 'topic': '$x/#', 'allow': true},
                   {'acltype': 'subscribePattern', 'topic': '#', 'allow': true},
                   {'acltype': 'subscribePattern', 'topic': '$x/#', 'allow': true}]},
                  {'rolename': 'wide', 'acls': [
                   {'acltype': 'publishClientSend', 'topic': 'a/#', 'allow': true},
                   {'acltype': 'publishClientSend', 'topic': 'a/+', 'allow': false},
                   {'acltype': 'subscribePattern', 'topic': 'a/#', 'allow': true, 'priority': 9},
                   {'acltype': 'subscribePattern', 'topic': '+/+', 'allow': true},
                   {'acltype': 'subscribeLiteral', 'topic': 'a/+', 'allow': false}]},
                  {'rolename': 'narrow', 'acls': [
                   {'acltype': 'publishClientSend', 'topic': 'a/secret', 'allow': false},
                   {'acltype': 'publishClientReceive', 'topic': 'a/#', 'allow': true},
                   {'acltype': 'publishClientReceive', 'topic': 'a/secret', 'allow': false, 'priority': 1},
                   {'acltype': 'subscribePattern', 'topic': 'b/#', 'allow': false},
                   {'acltype': 'subscribeLiteral', 'topic': 'dev/#', 'allow': true},
                   {'acltype': 'unsubscribePattern', 'topic': '#', 'allow': true}]}]}
                """.replace("LOGIN", "'iterations': 101, 'salt': '%s', 'password': '%s'".formatted(hash[3], hash[4]))
                .replace('\'', '"');
    }

    @Test
    void anImportThatCouldNotKeepTheDecisionsFailsAndStoresNothing() throws Exception {
        Files.writeString(
                directory.resolve("dynsec.json"),
                dynamicSecurity().replace("\"unsubscribe\": true", "\"unsubscribe\": false"));
        assertThat(users(1, "import", "--dynamic-security", "dynsec.json"))
                .anyMatch(line -> line.contains("denies unsubscribing"));
        assertThat(server.broker.admin().users().count()).isZero();
    }

    private void assertDecidesAlike(String settings, String... flags) throws Exception {
        int port = ChildProcess.freePort();
        Files.writeString(
                directory.resolve("m.conf"),
                "user %s\nlistener %d 127.0.0.1\nallow_anonymous true\nset_tcp_nodelay true\n%s\n"
                        .formatted(System.getProperty("user.name"), port, settings));
        Set<String> expected;
        try (var mosquitto = ChildProcess.tool(directory, "mosquitto", "-c", "m.conf")) {
            Eventually.holds(() -> assertThat(mosquitto.errors()).anyMatch(line -> line.endsWith("running")));
            expected = whatIsAllowed(port);
        }
        assertThat(expected).hasSizeGreaterThan(50);
        users(0, Stream.concat(Stream.of("import"), Stream.of(flags)).toArray(String[]::new));
        assertThat(whatIsAllowed(server.broker.port())).containsExactlyInAnyOrderElementsOf(expected);
    }

    private static Set<String> whatIsAllowed(int port) {
        var allowed = new TreeSet<String>();
        try (TestClient root = TestClient.connect(port, Hello.of("root").user("root", "pw"))) {
            for (String user : List.of("", "ann", "bob", "cy", "a+", "bound")) {
                try (var client = new TestClient(new SocketPipe(port))) {
                    if (client.connect(
                                    user.isEmpty()
                                            ? Hello.of("c-")
                                            : Hello.of("c-" + user).user(user, "pw"))
                            == 0) {
                        allowed.add(user + " connects");
                        tryAll(client, root).forEach(what -> allowed.add(user + " " + what));
                    }
                }
            }
        }
        return allowed;
    }

    /** Leaves no subscription, and asks for no retained messages. */
    private static boolean maySubscribe(TestClient client, String filter) {
        boolean granted = client.trySubscribe(0x20, 0, filter).getFirst() < 0x80;
        client.unsubscribe(filter);
        return granted;
    }

    private static List<String> tryAll(TestClient client, TestClient root) {
        var allowed = new ArrayList<String>();
        TOPICS.stream()
                .filter(topic -> client.publish(topic, "", 1) < 0x80)
                .forEach(topic -> allowed.add("publishes " + topic));
        FILTERS.stream()
                .filter(filter -> maySubscribe(client, filter))
                .forEach(filter -> allowed.add("subscribes " + filter));
        FILTERS.stream()
                .filter(filter -> !filter.startsWith("$SYS"))
                .forEach(filter -> client.trySubscribe(0, 0, filter));
        TOPICS.forEach(topic -> root.publish(topic, "from root", 1));
        // The answer to this follows everything that was delivered before.
        client.send(MqttMessage.PINGREQ);
        for (boolean answered = false; !answered; ) {
            for (MqttMessage packet : client.await()) {
                answered |= packet.fixedHeader().messageType() == MqttMessageType.PINGRESP;
                if (packet instanceof MqttPublishMessage publish) {
                    allowed.add("receives " + publish.variableHeader().topicName());
                }
            }
        }
        return allowed;
    }
}
