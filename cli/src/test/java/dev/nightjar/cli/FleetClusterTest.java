package dev.nightjar.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.nightjar.Admin;
import dev.nightjar.Nightjar;
import dev.nightjar.admin.BridgeInfo;
import dev.nightjar.admin.User;
import dev.nightjar.api.PasswordHash;
import dev.nightjar.server.testing.ApiClient;
import dev.nightjar.server.testing.MockWebhook;
import dev.nightjar.storage.Backups;
import dev.nightjar.testing.Eventually;
import dev.nightjar.testing.Hello;
import dev.nightjar.testing.SocketPipe;
import dev.nightjar.testing.TestClient;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Manages a fleet on three real nodes. Each change is made on one node, and used on another as soon as its call returns. */
class FleetClusterTest extends WithNodes {
    private static final String USERS = "authentication/password_based:built_in_database/users";
    private static final String RULES = "authorization/sources/built_in_database/rules/users/";
    private static final String SETTINGS = "user_database = true\npassword_iterations = 10\nsnapshot_bytes = \"1MB\"\n";

    private static int login(NodeProcess node, String user) {
        try (var client = new TestClient(new SocketPipe(node.port))) {
            return client.connect(Hello.of(user).user(user, "pw"));
        }
    }

    @Test
    @Timeout(200)
    void changesHoldOnEveryNodeAndOutliveAKillAndABackup() throws Exception {
        Files.writeString(directory.resolve("n.toml"), SETTINGS);
        List<NodeProcess> all = nodes.named("a", "b", "c");
        Nodes.start(all, "-c", "n.toml");
        Eventually.holds(() -> assertThat(all.getFirst()
                        .http
                        .post(USERS, "{'user_id':'root','password':'pw','is_superuser':true}")
                        .status())
                .isEqualTo(201));
        for (int round = 0; round < 21; round++) {
            provision(all.get(round % 3).http, all.get((round + 1) % 3), "d" + round);
        }
        try (var webhook = new MockWebhook();
                var cloud = Nightjar.builder().port(0).inMemory().start();
                TestClient above =
                        TestClient.connect(cloud.port(), Hello.of("above")).subscribe("out/#", 1)) {
            ApiClient api = all.getFirst().http;
            api.post("routes", "{'name':'r','filter':'out/#','mode':'batch','url':'" + webhook.url() + "'}");
            api.post(
                    "bridges",
                    "{'name':'up','address':'127.0.0.1:" + cloud.port() + "','topic':[{'pattern':'out/#'}]}");
            Eventually.holds(() -> assertThat(
                            api.get("bridges/up").json().get("connected").asBoolean())
                    .isTrue());
            String runner = nodeOfBridge(all);
            List<NodeProcess> rest =
                    all.stream().filter(node -> !node.name.equals(runner)).toList();
            NodeProcess killed = all.stream()
                    .filter(node -> node.name.equals(runner))
                    .findFirst()
                    .orElseThrow();
            rest.getFirst()
                    .client(Hello.durable("watcher").user("root", "pw"))
                    .subscribe("$SYS/brokers/+/clients/lost/disconnected", 1)
                    .disconnect();
            try (TestClient _ = killed.client(Hello.of("lost").user("root", "pw"))) {
                killed.close();
            }
            Eventually.holds(() -> assertThat(rest.getFirst()
                            .http
                            .post("publish", "{'topic':'out/1','payload':'','qos':1}")
                            .status())
                    .isEqualTo(200));
            assertThat(above.receive().message().topic()).isEqualTo("out/1");
            assertThat(webhook.taken(1).getFirst().get("subject").asText()).isEqualTo("out/1");
            try (TestClient watcher =
                    rest.getLast().client(Hello.durable("watcher").user("root", "pw"))) {
                assertThat(watcher.receive().message().topic())
                        .isEqualTo("$SYS/brokers/" + runner + "/clients/lost/disconnected");
            }

            Files.writeString(
                    directory.resolve("n.toml"),
                    SETTINGS
                            + webhook.route("filter = \"filed\"\nmode = \"batch\"")
                                    .replace("\"r\"", "\"f\""));
            rest.getLast().signal("HUP");
            rest.getLast().awaitLog("Reloaded the configuration");
            rest.getFirst().http.post("publish", "{'topic':'filed','payload':'','qos':1}");
            Eventually.holds(
                    () -> assertThat(webhook.taken(1).getLast().get("subject").asText())
                            .isEqualTo("filed"));

            killed.start(all, "-c", "n.toml");
            killed.awaitReady();
            assertThat(List.of(login(killed, "root"), login(killed, "d0"))).containsExactly(0, 0x8A);
        }
        NightjarCommand.run(0, directory, "backup", "all.zip", "--data-dir", "a");
        Backups.restore(directory.resolve("all.zip"), directory.resolve("restored"));
        try (var alone = Nightjar.builder()
                .port(0)
                .dataDirectory(directory.resolve("restored"))
                .start()) {
            Admin admin = alone.admin();
            assertThat(List.of(
                            admin.users().count(),
                            admin.rulesByUser().count(),
                            admin.bans().list().count()))
                    .containsExactly(22L, 21L, 21L);
            assertThat(admin.users().add(User.named("root"), PasswordHash.of("again")))
                    .as("without waiting for a confirmation")
                    .isFalse();
            assertThat(admin.bridges()).map(BridgeInfo::name).containsExactly("up");
        }
    }

    private static void provision(ApiClient api, NodeProcess other, String user) {
        assertThat(login(other, user)).isEqualTo(0x87);
        api.post(USERS, "{'user_id':'" + user + "','password':'pw'}");
        try (TestClient device = other.client(Hello.of(user).user(user, "pw"))) {
            assertThat(device.publish("t", "", 1)).isEqualTo(0x87);
            api.put(RULES + user, "{'rules':[{'permission':'allow','action':'publish','topic':'t'}]}");
            assertThat(device.publish("t", "", 1)).isEqualTo(0x10);
            api.post("banned", "{'as':'username','who':'" + user + "'}");
            assertThat(login(other, user)).isEqualTo(0x8A);
            assertThat(device.expectDisconnect()).isEqualTo(0x87);
        }
    }

    private static String nodeOfBridge(List<NodeProcess> all) throws Exception {
        var found = new ArrayList<String>();
        Eventually.holds(() -> {
            for (NodeProcess node : all) {
                if (node.child.errors().stream().anyMatch(line -> line.contains("The bridge \"up\" is connected"))) {
                    found.add(node.name);
                }
            }
            assertThat(found).hasSize(1);
        });
        return found.getFirst();
    }
}
