package dev.nightjar.server;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.nightjar.api.Discard;
import dev.nightjar.api.Feed;
import dev.nightjar.api.Message;
import dev.nightjar.api.UserProperty;
import dev.nightjar.connectors.support.Crypto;
import dev.nightjar.server.config.RouteKeys;
import dev.nightjar.server.testing.ApiClient;
import dev.nightjar.server.testing.MockWebhook;
import dev.nightjar.server.testing.SettingsTables;
import dev.nightjar.server.testing.TestServer;
import dev.nightjar.testing.Eventually;
import dev.nightjar.testing.Hello;
import dev.nightjar.testing.Packets;
import dev.nightjar.testing.TestClient;
import io.cloudevents.jackson.JsonFormat;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class RouteTest {
    private static final String ALL = "filter = \"c/#\"\n";

    @TempDir
    Path directory;

    private MockWebhook webhook;

    @BeforeEach
    void open() throws IOException {
        webhook = new MockWebhook();
    }

    @AfterEach
    void close() {
        webhook.close();
    }

    private TestServer serve(String settings) throws IOException {
        return TestServer.withHttp(directory, webhook.route(settings));
    }

    @Test
    void theManualListsEverySetting() throws IOException {
        assertThat(SettingsTables.rowsOf("routes.md")).isEqualTo(SettingsTables.rowsFor(RouteKeys.ALL));
    }

    @Test
    void anEventHasEventGridsSchemaItsEnrichmentsAndASignature() throws Exception {
        try (TestServer server = serve(ALL + """
                secret = "s3"
                headers = { X-Key = "k" }
                [route.enrich]
                rt = "${mqtt.message.responseTopic}"
                cd = "${mqtt.message.correlationData}"
                pfi = "${mqtt.message.pfi}"
                who = "${client.authenticationName} at ${mqtt.message.topicName}"
                up = "${mqtt.message.userProperties['a.b}']}"
                none = "${client.attributes.x}"
                """)) {
            server.client(Hello.of("d1"))
                    .publish(Message.to("c/1")
                            .qos(0)
                            .payload("{\"n\": 1.10000000000000000001}")
                            .utf8(true)
                            .responseTopic("r")
                            .correlationData(new byte[] {-1})
                            .userProperty("a.b}", "1")
                            .userProperty("a.b}", "2")
                            .build());
            MockWebhook.Post post = webhook.next();
            assertThat(new String(post.body(), UTF_8)).contains("1.10000000000000000001");
            assertThat(Instant.parse(post.json().get("time").asText()))
                    .isBetween(Instant.now().minusSeconds(60), Instant.now());
            assertThat(((ObjectNode) post.json()).remove(List.of("id", "time", "data")))
                    .isEqualTo(ApiClient.json("""
                    {'specversion':'1.0','source':'nightjar','type':'MQTT.EventPublished','subject':'c/1',
                     'datacontenttype':'application/json','rt':'r','cd':'/w==','pfi':1,'who':'d1 at c/1','up':'1,2','none':''}"""));
            assertThat(post.headers().getFirst("Content-Type")).isEqualTo("application/cloudevents+json");
            assertThat(post.headers().getFirst("X-Key")).isEqualTo("k");
            String signature = post.headers().getFirst("Nightjar-Signature");
            String signed = signature.substring(2, signature.indexOf(',')) + "." + new String(post.body(), UTF_8);
            assertThat(signature)
                    .endsWith(",sha256=" + HexFormat.of().formatHex(Crypto.hmacSha256("s3".getBytes(UTF_8), signed)));
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            false |                                 | 1            | {'data_base64':'MQ=='}
            false | text/plain                      | 1            | {'data_base64':'MQ=='}
            true  |                                 | [1]          | {'data':[1]}
            true  | text/plain                      | 21.5         | {'data':'21.5'}
            true  | application/vnd.a+json          | 1            | {'data_base64':'MQ=='}
            true  |                                 | 1,"x":2      | {'data':'1,\\'x\\':2'}
            true  |                                 | "open        | {'data':'\\'open'}
            false | application/json; charset=utf-8 | {            | {'data':'{'}
            false | application/json                | true         | {'data':true}
            false | application/cloudevents+json    | {}           | {'data':{}}
            """)
    void thePayloadBecomesDataOrBase64(boolean utf8, String type, String payload, String member) throws Exception {
        try (TestServer server = serve(ALL)) {
            server.broker
                    .publish(Message.to("c")
                            .payload(payload)
                            .utf8(utf8)
                            .contentType(type)
                            .build())
                    .join();
            assertThat(((ObjectNode) webhook.next().json()).retain("data", "data_base64", "x"))
                    .isEqualTo(ApiClient.json(member));
        }
    }

    @Test
    void aMessageThatIsACloudEventKeepsItsAttributes() throws Exception {
        try (TestServer server = serve(ALL + "enrich = { site = \"x\" }")) {
            String own =
                    "{'specversion':'1.0','id':'7','source':'/s','type':'t','ext':'e','datacontenttype':'text/plain','data':'hi'";
            server.broker
                    .publish(Message.to("c")
                            .contentType("application/cloudevents+json")
                            .payload(ApiClient.json(own + "}").toString())
                            .build())
                    .join();
            server.broker
                    .publish(Message.to("c")
                            .contentType("text/plain")
                            .utf8(true)
                            .payload("hi")
                            .userProperty("specversion", "1.0")
                            .userProperty("id", "7")
                            .userProperty("source", "/s")
                            .userProperty("type", "t")
                            .userProperty("ext", "e")
                            .userProperty("Not-Valid", "")
                            .build())
                    .join();
            assertThat(List.of(webhook.next().json(), webhook.next().json()))
                    .containsOnly(ApiClient.json(own + ",'site':'x','mqttclientid':'program'}"));
        }
    }

    @ParameterizedTest
    @CsvSource({
        "nightjar, t, false",
        "/s, Microsoft.EventGrid.MQTTClientSessionDisconnected, false",
        "/s, MQTT.EventPublished, false",
        "/s, t, true"
    })
    void nobodyButTheBrokerSpeaksInItsName(String source, String type, boolean passes) throws Exception {
        try (TestServer server = serve(ALL)) {
            JsonNode forged = ApiClient.json(
                    "{'specversion':'1.0','id':'7','source':'%s','type':'%s','mqttclientid':'victim','mqttidentity':'root'}"
                            .formatted(source, type));
            server.client(Hello.of("d"))
                    .publish(Message.to("c")
                            .contentType("application/cloudevents+json")
                            .payload(forged.toString())
                            .build());
            JsonNode event = webhook.next().json();
            assertThat(event.get("id").asText().equals("7")).isEqualTo(passes);
            assertThat(event.path("mqttclientid").asText()).isEqualTo(passes ? "d" : "");
            assertThat(event.has("mqttidentity")).isFalse();
        }
    }

    @Test
    void everyEventPassesTheSdksReader() throws Exception {
        List<String> types = Arrays.asList(
                null,
                " ",
                "text/plain",
                "application/json",
                "Application/JSON",
                "application/json ;a=b",
                "application/vnd.a+json",
                "text/json;\n",
                "application/cloudevents+json");
        var payloads = new ArrayList<>(List.of(
                "", "21.5", "null", "\"a\"", "{\"a\":1}", "a", "1".repeat(2000), "[".repeat(1000) + "]".repeat(1000)));
        for (String data : List.of("1", "{}", "'a'", "null")) {
            for (String type : List.of("text/plain", "application/vnd.a+json", "application/json")) {
                payloads.add(ApiClient.json(
                                "{'specversion':'1.0','id':'1','source':'s','type':'t','datacontenttype':'%s','data':%s}"
                                        .formatted(type, data))
                        .toString());
            }
        }
        try (TestServer server = serve(ALL)) {
            for (String type : types) {
                for (String payload : payloads) {
                    for (int form = 0; form < 3; form++) {
                        Message.Builder message = Message.to("c")
                                .contentType(type)
                                .payload(payload)
                                .utf8(form > 0);
                        if (form == 2) {
                            Map.of(
                                            "specversion",
                                            "1.0",
                                            "id",
                                            "1",
                                            "source",
                                            "s",
                                            "type",
                                            "t",
                                            "datacontenttype",
                                            "text/plain")
                                    .forEach(message::userProperty);
                        }
                        server.broker.publish(message.build()).join();
                        assertThat(new JsonFormat()
                                        .deserialize(webhook.next().body())
                                        .getId())
                                .isNotEmpty();
                    }
                }
            }
        }
    }

    @Test
    void inBinaryModeAClientsTextCannotLeaveItsHeader() throws Exception {
        try (TestServer server = serve(ALL + "mode = \"binary\"")) {
            server.broker
                    .publish(Message.to("c/ü \"%\r\nX: 1")
                            .contentType("a/b\r\nX: 1")
                            .payload(new byte[] {-1})
                            .build())
                    .join();
            MockWebhook.Post post = webhook.next();
            assertThat(post.headers().getFirst("ce-subject")).isEqualTo("c/%C3%BC%20%22%25%0D%0AX:%201");
            assertThat(post.headers().getFirst("Content-Type")).isEqualTo("application/octet-stream");
            assertThat(post.body()).containsExactly(-1);
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {301, 401, 403, 404, 415, 429, 500})
    void theRouteWaitsAndRepeatsTheSameEvent(int status) throws Exception {
        webhook.status = body -> status;
        webhook.retryAfter = status == 429 ? "1" : "0";
        try (TestServer server = serve(ALL)) {
            server.broker.publish(Packets.message("c", "x", 1)).join();
            MockWebhook.Post first = webhook.next();
            MockWebhook.Post second = webhook.next();
            assertThat(second.body()).isEqualTo(first.body());
            assertThat(second.atNanos() - first.atNanos()).isGreaterThan(status == 429 ? 1_000_000_000 : 0);
            assertThat(server.http("reader").get("routes").text())
                    .contains("waiting", "status " + status, "\"queued\":1")
                    .doesNotContain("secret");
            webhook.status = body -> 200;
            Eventually.holds(
                    () -> assertThat(server.http("reader").get("routes").text())
                            .contains("running", "\"queued\":0,\"delivered\":1,\"dead_letters\":0"));
        }
    }

    @Test
    void onlyTheBadEventOfABatchBecomesADeadLetterWhichIsStoredAndCanBeResent() throws Exception {
        webhook.status = body -> 503;
        try (TestServer server = serve(ALL + "mode = \"batch\"")) {
            TestClient client = server.client(Hello.of("c")).subscribe("$dead-letter/#", 1);
            IntStream.range(0, 50).forEach(i -> client.publish(i == 20 ? "c/bad" : "c/" + i, "", 1));
            webhook.status = body -> body.contains("c/bad") ? 400 : 200;
            assertThat(webhook.taken(49))
                    .map(event -> event.get("subject").asText())
                    .isEqualTo(IntStream.range(0, 50)
                            .filter(i -> i != 20)
                            .mapToObj(i -> "c/" + i)
                            .toList());
            Message letter = client.receive().message();
            assertThat(ApiClient.read(letter.text()).get("subject").asText()).isEqualTo("c/bad");
            assertThat(letter.userProperties()).contains(new UserProperty("status", "400"));
            client.ping();
            assertThat(server.broker.admin().retained("$dead-letter/r/+", 0)).hasSize(1);
            client.publish(Packets.retained("$dead-letter/r/forged", "{}", 0));
            ApiClient http = server.http("root");
            assertThat(http.get("routes/r/dead-letters").column("topic")).containsExactly("c/bad");
            assertThat(http.post("routes/r/dead-letters/resend?id=forged", "").text())
                    .isEqualTo("{\"resent\":0}");
            assertThat(http.post("routes/r/dead-letters/resend", "").text()).isEqualTo("{\"resent\":1}");
            Eventually.holds(() -> assertThat(http.get("routes/r/dead-letters").column("topic"))
                    .containsExactly("c/bad"));
            webhook.status = body -> 200;
            http.post("routes/r/dead-letters/resend", "");
            assertThat(webhook.taken(1)).containsExactly(ApiClient.read(letter.text()));
            assertThat(http.delete("routes/r/dead-letters").text()).isEqualTo("{\"deleted\":0}");
        }
    }

    @Test
    void connectsAndDisconnectsBecomeEvents() throws Exception {
        try (TestServer server = serve("client_events = true\nmode = \"batch\"")) {
            server.client(Hello.of("d"));
            server.client(Hello.of("d")).disconnect();
            server.client(Hello.of("d")).close();
            List<JsonNode> events = webhook.taken(6);
            assertThat(events)
                    .map(event -> event.at("/data/disconnectionReason").asText())
                    .containsExactly("", "SessionTakenOver", "", "ClientInitiatedDisconnect", "", "ConnectionLost");
            assertThat(events.get(0).get("type").asText()).isEqualTo("Microsoft.EventGrid.MQTTClientSessionConnected");
            assertThat(events.get(1).get("subject").asText()).isEqualTo("clients/d/sessions/d");
            List<Long> numbers = events.stream()
                    .map(event -> event.at("/data/sequenceNumber").asLong())
                    .toList();
            assertThat(numbers).isSorted();
            assertThat(Set.copyOf(numbers)).hasSize(3);
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            enrich = { Big = "x" }                  | lower-case letters
            enrich = { subject = "x" }              | CloudEvents itself
            enrich = { a = "${mqtt.message.qos}" }  | no placeholder "mqtt.message.qos"
            enrich = { a = "${open" }               | not closed
            headers = { Host = "x" }                | "Host"
            dead_letter_topic = "c/dead"            | its own dead letters
            batch_event = 1                         | did you mean "batch_events"
            """)
    void anErrorIsNamed(String line, String explanation) {
        assertThatThrownBy(() -> serve(ALL + line))
                .hasMessageContaining("nightjar.toml:")
                .hasMessageContaining(explanation);
    }

    @Test
    void enrichmentsAreLimitedInNumberAndLength() throws IOException {
        BiFunction<Integer, Integer, String> enrich = (count, length) -> IntStream.range(0, count)
                .mapToObj(i -> "e" + i + " = '" + "x".repeat(length) + "'")
                .collect(Collectors.joining(", ", ALL + "enrich = { ", " }"));
        serve(enrich.apply(20, 128)).close();
        assertThatThrownBy(() -> serve(enrich.apply(21, 128))).hasMessageContaining("20");
        assertThatThrownBy(() -> serve(enrich.apply(20, 129))).hasMessageContaining("more than 128 characters");
    }

    @Test
    void whatExpiresDuringAnOutageIsCountedAndNotSent() throws Exception {
        webhook.status = body -> 503;
        try (TestServer server = serve(ALL + "mode = \"batch\"")) {
            server.broker
                    .publish(Message.to("c/brief").expiry(Duration.ofSeconds(1)).build())
                    .join();
            server.broker.publish(Message.to("c/lasting").build()).join();
            Eventually.holds(
                    () -> assertThat(server.broker.discards("$feed/r")).isEqualTo(Map.of(Discard.EXPIRED, 1L)));
            webhook.status = body -> 200;
            assertThat(webhook.taken(1))
                    .map(event -> event.get("subject").asText())
                    .containsExactly("c/lasting");
        }
    }

    @Test
    void noMessageCanStopARoute() throws Exception {
        webhook.status = body -> body.contains("c/large") ? 413 : 200;
        try (TestServer server = TestServer.withHttp(
                directory,
                "packet_bytes = 4096\n" + webhook.route("filter = [\"c/#\", \"$SYS/#\"]\nmode = \"batch\""))) {
            String deep = "{'specversion':'1.0','id':'1','source':'s','type':'t','data':" + "[".repeat(999)
                    + "]".repeat(999) + "}";
            server.broker
                    .publish(Message.to("c/large").payload(new byte[4070]).build())
                    .join();
            server.broker
                    .publish(Message.to("c/deep")
                            .contentType("application/cloudevents+json")
                            .payload(deep.replace('\'', '"'))
                            .build())
                    .join();
            assertThatThrownBy(
                            server.broker.publish(Message.to(Feed.CLIENT_EVENTS).build())::join)
                    .hasMessageContaining("broker's own");
            Eventually.holds(
                    () -> assertThat(server.http("reader").get("routes").text())
                            .contains("\"queued\":0,\"delivered\":1,\"dead_letters\":1"));
        }
    }

    @Test
    void aFullStoreRefusesHttpPublishesAtQos0Too() throws Exception {
        webhook.status = body -> 503;
        try (TestServer server = TestServer.withHttp(directory, "store_bytes = \"1MiB\"\n" + webhook.route(ALL))) {
            String body = "{'topic':'c','payload':'" + "x".repeat(100_000) + "'}";
            List<Integer> statuses = Stream.generate(
                            () -> server.http("writer").post("publish", body).status())
                    .limit(15)
                    .toList();
            assertThat(statuses).startsWith(200).endsWith(503);
            assertThat(server.http("reader").get("routes").column("queued"))
                    .containsExactly("" + Collections.frequency(statuses, 200));
        }
    }
}
