package dev.nightjar.server;

import static dev.nightjar.server.testing.ApiClient.json;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.nightjar.api.PasswordHash;
import dev.nightjar.connectors.support.Crypto;
import dev.nightjar.server.testing.ApiClient;
import dev.nightjar.server.testing.TestServer;
import dev.nightjar.testing.Eventually;
import dev.nightjar.testing.Hello;
import dev.nightjar.testing.Logs;
import dev.nightjar.testing.Packets;
import dev.nightjar.testing.SocketPipe;
import dev.nightjar.testing.TestClient;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Users, rules and bans through the HTTP API. */
class HttpUsersTest {
    private static final String USERS = "authentication/password_based:built_in_database/users";
    private static final String IMPORT = "authentication/password_based%3Abuilt_in_database/import_users";
    private static final String RULES = "authorization/sources/built_in_database/rules/";

    @TempDir
    Path directory;

    private TestServer server;
    private ApiClient root;

    private void start(String toml) throws IOException {
        server = TestServer.withHttp(directory, "user_database = true\npassword_iterations = 10\n" + toml);
        root = server.http("root");
    }

    @AfterEach
    void stop() {
        server.close();
    }

    private int login(String user, String password) {
        return server.login(Hello.of("c-" + user).user(user, password));
    }

    @Test
    void aUserIsAddedChangedListedAndDeletedAndNoSecretIsShown() throws Exception {
        start("");
        try (var logs = new Logs()) {
            ApiClient.Response added = root.post(USERS, "{'user_id':'a/é','password':'hunter2'}");
            assertThat(added.status()).isEqualTo(201);
            assertThat(added.json()).isEqualTo(json("{'user_id':'a/é','is_superuser':false}"));
            assertThat(root.post(USERS, "{'user_id':'a/é','password':'other'}").status())
                    .isEqualTo(409);
            String one = USERS + "/" + ApiClient.escape("a/é");
            try (TestClient client = server.client(Hello.durable("c").user("a/é", "hunter2"))) {
                assertThat(client.publish("t", "", 1)).isEqualTo(0x87);
                root.put(one, "{'password':'hunter2','is_superuser':true}");
                assertThat(client.publish("t", "", 1)).as("still connected").isEqualTo(0x10);
                assertThat(root.put(one, "{'password':'hunter3'}")
                                .json()
                                .get("is_superuser")
                                .asBoolean())
                        .isTrue();
                assertThat(client.expectDisconnect()).isEqualTo(0x87);
            }
            assertThat(List.of(login("a/é", "hunter2"), login("a/é", "hunter3")))
                    .containsExactly(0x87, 0);
            assertThat(root.get(USERS).json().at("/meta/count").asInt()).isOne();
            assertThat(root.get(USERS + "?like_user_id=b").column("user_id")).isEmpty();
            assertThat(List.of(
                            root.delete(one).status(),
                            root.delete(one).status(),
                            root.get("clients/c").status()))
                    .containsExactly(204, 404, 404);
            assertThat(logs.lines())
                    .contains("The API key \"root\" deleted the user \"a/é\"")
                    .noneMatch(line -> line.contains("hunter"));
        }
    }

    @Test
    void onlyTheLogAndTheMetricsTellWhyALoginWasRefused() throws Exception {
        start("");
        root.post(USERS, "{'user_id':'ann','password':'pw'}");
        try (var logs = new Logs()) {
            var told = new HashSet<String>();
            for (String user : List.of("ann", "nobody")) {
                try (var client = new TestClient(new SocketPipe(server.broker.port()))) {
                    assertThat(client.connect(Hello.of("c").user(user, "wrong")))
                            .isEqualTo(0x87);
                    told.add(client.connack()
                            .variableHeader()
                            .properties()
                            .listAll()
                            .toString());
                }
            }
            assertThat(told).hasSize(1);
            assertThat(String.join("\n", logs.lines()))
                    .contains("user \"ann\": the password is wrong", "user \"nobody\": there is no such user");
        }
        assertThat(root.get("/metrics").text())
                .contains(
                        "nightjar_logins_refused_total{cause=\"unknown_user\"} 1.0",
                        "nightjar_user_logins_refused_total{cause=\"wrong_password\",user=\"ann\"} 1.0");
    }

    @Test
    void theDatabaseWorksBesideThePasswordFileAndTheAclFile() throws Exception {
        Files.writeString(
                directory.resolve("passwd"),
                "filed:" + PasswordHash.create("f".getBytes(UTF_8), 1, false).text());
        Files.writeString(directory.resolve("acl"), "pattern readwrite by-file/%u");
        start("password_file = \"passwd\"\nacl_file = \"acl\"");
        root.post(USERS, "{'user_id':'ann','password':'pw'}");
        root.post(RULES + "all", "{'rules':[{'permission':'allow','action':'publish','topic':'by-rule/${username}'}]}");
        Map.of("ann", "pw", "filed", "f").forEach((user, password) -> {
            try (TestClient client = server.client(Hello.of(user).user(user, password))) {
                assertThat(Stream.of("by-file/" + user, "by-rule/" + user, "by-rule/other")
                                .map(topic -> client.publish(topic, "", 1)))
                        .containsExactly(0x10, 0x10, 0x87);
            }
        });
    }

    @Test
    void rulesAreReturnedAsGivenAndABadOneChangesNothing() throws Exception {
        start("");
        String entry =
                "{'clientid':'c','rules':[{'permission':'allow','action':'publish','topic':'a/#','qos':[1],'retain':false}]}";
        assertThat(root.post(RULES + "clients", "[" + entry + "]").status()).isEqualTo(204);
        for (String wrong : List.of(
                entry.replace("a/#", "a/#/b"), entry.replace("a/#", "${nope}"), entry.replace("'qos'", "'qso'"))) {
            assertThat(root.put(RULES + "clients/c", wrong)
                            .json()
                            .get("message")
                            .asText())
                    .contains("rules[0]");
        }
        assertThat(root.get(RULES + "clients/c").json()).isEqualTo(json(entry));
        assertThat(root.get(RULES + "clients").column("clientid")).containsExactly("c");
        root.post(USERS, "{'user_id':'ann','password':'pw'}");
        try (TestClient client = server.client(Hello.of("c").user("ann", "pw"))) {
            assertThat(Stream.of(
                                    Packets.message("a/b", "", 1),
                                    Packets.message("a/b", "", 2),
                                    Packets.retained("a/b", "", 1))
                            .map(client::publish))
                    .containsExactly(0x10, 0x87, 0x87);
        }
        assertThat(List.of(
                        root.delete(RULES + "clients/c").status(),
                        root.get(RULES + "clients/c").status()))
                .containsExactly(204, 404);
    }

    @Test
    void usersAreImportedFromJsonCsvAndFormsOrNotAtAll() throws Exception {
        start("");
        String hex = HexFormat.of().formatHex(Crypto.sha(256, "pwsalt".getBytes(UTF_8)));
        String csv = TestServer.untidy(
                "user_id,password_hash,salt,is_superuser\nb," + hex + ",salt,false\n\"c,d\"," + hex + ",salt,");
        String form =
                "--x\r\nContent-Disposition: form-data; name=\"filename\"; filename=\"u.csv\"\r\n\r\nuser_id,password\nb,pw\ne,pw\r\n--x--\r\n";
        assertThat(root.post(IMPORT + "?type=plain", "[{'user_id':'a','password':'pw'}]")
                        .status())
                .isEqualTo(200);
        assertThat(root.send("POST", IMPORT, csv.getBytes(UTF_8), "Content-Type", "text/csv")
                        .join()
                        .text())
                .contains("\"success\":2");
        assertThat(root.send("POST", IMPORT, form.getBytes(UTF_8), "Content-Type", "multipart/form-data; boundary=x")
                        .join()
                        .text())
                .contains("\"success\":1,\"override\":1");
        assertThat(root.post(IMPORT, "[{'user_id':'f','password':'pw'},{'user_id':'g','password_hash':'plain'}]")
                        .text())
                .contains("[1].password_hash")
                .doesNotContain("plain");
        Map.of(
                        "user_id,password,is_superuser,,\r\n\r\na,pw,FALSE,,\r\n,,,,\r\n",
                        "\"override\":1",
                        "user_id;password\nx;pw",
                        "with commas",
                        "solo,pw",
                        "must name the columns",
                        "user_id,password\n\nx,pw,more",
                        "line 3")
                .forEach((file, said) -> assertThat(
                                root.send("POST", IMPORT, file.getBytes(UTF_8), "Content-Type", "text/csv")
                                        .join()
                                        .text())
                        .contains(said));
        assertThat(root.post(USERS, "{'user_id':'z','password':hunter2}").text())
                .contains("quotation marks")
                .doesNotContain("hunter2");
        assertThat(root.get(USERS).column("user_id"))
                .containsExactly("a", "b", "c,d", "e")
                .allMatch(user -> login(user, "pw") == 0);
    }

    @ParameterizedTest
    @CsvSource({"peerhost, 127.0.0.1", "peerhost, ::ffff:127.0.0.1", "peerhost_net, 127.0.0.0/8", "clientid, c"})
    void aBanHoldsWhenItsCallReturnsAndUntilItIsLifted(String as, String who) throws Exception {
        start("allow_anonymous = true");
        String ban = "{'as':'%s','who':'%s','until':4102444800}".formatted(as, who);
        try (TestClient client = server.client(Hello.of("c"))) {
            assertThat(root.post("banned", ban).text())
                    .contains("\"by\":\"root\"", "\"until\":\"2100-01-01T00:00:00Z\"");
            assertThat(client.expectDisconnect()).isEqualTo(0x87);
        }
        assertThat(server.login(Hello.of("c"))).isEqualTo(0x8A);
        assertThat(root.post("banned", ban).text()).contains("ALREADY_EXISTS");
        assertThat(root.get("banned").column("as")).containsExactly(as);
        assertThat(root.delete("banned/" + as + "/" + ApiClient.escape(who)).status())
                .isEqualTo(204);
        assertThat(server.login(Hello.of("c"))).isZero();
    }

    @Test
    void aBanThatCouldNotWorkIsRefused() throws Exception {
        start("");
        assertThat(Stream.of(
                        "'as':'peerhost','who':'example.com'",
                        "'as':'clientid_re','who':'('",
                        "'as':'clientid','who':'c','until':1",
                        "'as':'id','who':'c'"))
                .allMatch(fields -> root.post("banned", "{" + fields + "}").status() == 400);
    }

    @Test
    void aClientThatFlapsIsBanned() throws Exception {
        start("allow_anonymous = true\nflapping_disconnects = 3");
        IntStream.range(0, 3).forEach(i -> server.client(Hello.of("c")).disconnect());
        Eventually.holds(() -> assertThat(root.get("banned").column("by")).containsExactly("flapping detector"));
        assertThat(server.login(Hello.of("c"))).isEqualTo(0x8A);
        root.delete("banned");
        assertThat(server.login(Hello.of("c"))).isZero();
    }
}
