package dev.nightjar.server;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.nightjar.api.Message;
import dev.nightjar.server.testing.ApiClient;
import dev.nightjar.server.testing.TestServer;
import dev.nightjar.testing.Hello;
import dev.nightjar.testing.Packets;
import dev.nightjar.testing.TestClient;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class HttpPublishTest {
    private static TestServer server;
    private static ApiClient http;

    private TestClient device;

    @BeforeAll
    static void start(@TempDir Path directory) throws IOException {
        server = TestServer.withHttp(directory, "packet_bytes = \"64KiB\"\n");
        http = server.http("writer");
    }

    @AfterAll
    static void stop() {
        server.close();
    }

    @BeforeEach
    void connect() {
        device = server.client(Hello.of("device"))
                .subscribe("in/#", 2 | Packets.RETAIN_AS_PUBLISHED | Packets.NO_RETAINED);
    }

    @AfterEach
    void disconnect() {
        device.disconnect();
    }

    @Test
    void everyPropertyArrives() {
        ApiClient.Response answer = http.post("publish", """
                {'topic':'in/ü','payload':'AP8=','payload_encoding':'base64','qos':2,'retain':true,'clientid':'x','properties':{
                 'payload_format_indicator':1,'message_expiry_interval':60,'response_topic':'r','content_type':'a/b',
                 'correlation_data':'AQID','user_properties':{'b':'1','a':'2'}}}""");
        assertThat(answer.status()).isEqualTo(200);
        assertThat(device.receive().message())
                .usingRecursiveComparison()
                .isEqualTo(Message.to("in/ü")
                        .payload(new byte[] {0, -1})
                        .qos(2)
                        .retain(true)
                        .utf8(true)
                        .expiry(Duration.ofSeconds(60))
                        .responseTopic("r")
                        .contentType("a/b")
                        .correlationData("AQID".getBytes(UTF_8))
                        .userProperty("b", "1")
                        .userProperty("a", "2")
                        .build());
    }

    @ParameterizedTest
    @ValueSource(strings = {"", ",'qos':1", ",'qos':2", ",'retain':true", ",'qos':1,'retain':true"})
    void theStatusSaysWhetherAnyoneSubscribes(String options) {
        assertThat(http.post("publish", "{'topic':'in/a','payload':''" + options + "}")
                        .status())
                .isEqualTo(200);
        device.receive();
        ApiClient.Response unheard = http.post("publish", "{'topic':'out','payload':''" + options + "}");
        assertThat(unheard.status()).isEqualTo(202);
        assertThat(unheard.json()).isEqualTo(ApiClient.json("{'reason_code':16,'message':'no_matching_subscribers'}"));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            {'topic':'in/+','payload':''}                                         | 400 | "reason_code":144
            {'topic':'','payload':''}                                             | 400 | topic_name_invalid
            {'topic':'in/\\u0000','payload':''}                                    | 400 | topic_name_invalid
            {'topic':'$SYS/broker/uptime','payload':''}                           | 403 | $SYS
            {'topic':'in','payload':'*','encoding':'base64'}                      | 400 | decode_base64_payload_failed
            {'topic':'in'}                                                        | 400 | payload is required
            {'topic':'in','payload':{}}                                           | 400 | payload must be a string
            {'topic':'in','payload':'\\ud800'}                                     | 400 | payload has half
            {'topic':'in','payload':'','qos':3}                                   | 400 | qos must be
            {'topic':'in','payload':'','retian':true}                             | 400 | did you mean retain
            {'topic':'in','payload':'','properties':{'response_topic':'#'}}       | 400 | properties.response_topic
            {'topic':'in','payload':'','properties':{'user_properties':{'a':1}}}  | 400 | properties.user_properties.a
            {'topic':'in','payload':'','properties':{'content_type':'\\u0000'}}    | 400 | content type
            {'topic':'in','payload':''} x                                         | 400 | line 1
            """)
    void aBadMessageIsExplainedAndStopsItsWholeBulk(String body, int status, String explanation) {
        for (ApiClient.Response answer : List.of(
                http.post("publish", body),
                http.post("publish/bulk", "[{'topic':'in/a','payload':''}," + body + "]"))) {
            assertThat(answer.status()).isEqualTo(status);
            assertThat(answer.text()).contains(explanation);
        }
        device.ping();
        device.expectNothing();
    }

    @Test
    void sizeAndContentTypeAreChecked() {
        assertThat(http.post("publish", "{'topic':'in','payload':'" + "x".repeat(1 << 16) + "'}")
                        .json())
                .isEqualTo(ApiClient.json("{'reason_code':151,'message':'packet_too_large'}"));
        assertThat(http.send("POST", "publish", "{}".getBytes(UTF_8)).join().status())
                .isEqualTo(415);
        assertThat(http.post("publish", "").status()).isEqualTo(400);
        assertThat(http.post("publish", "\uFEFF{'topic':'out',\r\n'payload':''}\r\n")
                        .status())
                .isEqualTo(202);
    }

    @Test
    void aBulkKeepsItsOrderAndAnswersEachMessage() {
        ApiClient.Response answer = http.post(
                "publish/bulk",
                IntStream.range(0, 300)
                        .mapToObj(i -> "{'topic':'%s/a','payload':'%d','qos':1,'retain':%b}"
                                .formatted(i == 7 ? "out" : "in", i, i % 50 == 0))
                        .collect(Collectors.joining(",", "[", "]")));
        assertThat(answer.status()).isEqualTo(202);
        for (int i = 0; i < 300; i++) {
            assertThat(answer.json().get(i).has("id")).isEqualTo(i != 7);
            if (i != 7) {
                assertThat(device.receive().text()).isEqualTo("" + i);
            }
        }
        assertThat(http.post("publish/bulk", "[]").text()).isEqualTo("[]");
    }

    @Test
    void aRawBodyTakesItsPropertiesFromHeaders() {
        String pairs = "[{\"k\":\"1\"},{\"k\":\"2\"}]";
        for (String userProperties : List.of(pairs, Base64.getEncoder().encodeToString(pairs.getBytes(UTF_8)))) {
            ApiClient.Response answer = new ApiClient(http.base, "Bearer writer-secret")
                    .send(
                            "POST",
                            "/mqtt/messages?topic=in%2Fa;b&retain=0&api-version=2025-08-01-preview",
                            new byte[] {'%', -1},
                            "content-type",
                            "application/x-www-form-urlencoded",
                            "mqtt-retain",
                            "1",
                            "mqtt-response-topic",
                            "r%2F%C3%BC",
                            "mqtt-correlation-data",
                            "AP8=",
                            "mqtt-user-properties",
                            userProperties,
                            "mqtt-message-expiry",
                            "9")
                    .join();
            assertThat(answer.status()).isEqualTo(204);
            assertThat(device.receive().message())
                    .usingRecursiveComparison()
                    .isEqualTo(Message.to("in/a;b")
                            .payload(new byte[] {'%', -1})
                            .contentType("application/x-www-form-urlencoded")
                            .responseTopic("r/ü")
                            .correlationData(new byte[] {0, -1})
                            .userProperty("k", "1")
                            .userProperty("k", "2")
                            .expiry(Duration.ofSeconds(9))
                            .build());
        }
        assertThat(http.post("/mqtt/messages?topic=out", "").status()).isEqualTo(202);
        assertThat(http.post("/mqtt/messages?topic=%23", "").status()).isEqualTo(403);
        assertThat(http.post("/mqtt/messages?topic=in&qos=2", "").text()).contains("qos must be");
    }

    @Test
    void repliesReachTheirOwnCallersInAnyOrderAndOnlyOnce() {
        List<CompletableFuture<ApiClient.Response>> calls = IntStream.range(0, 20)
                .mapToObj(i ->
                        http.postLater("request", "{'topic':'in/q','payload':'" + i + "','qos':1,'timeout_ms':60000}"))
                .toList();
        var requests = new ArrayList<>(
                Stream.generate(() -> device.receive().message()).limit(20).toList());
        String responseTopic = requests.get(0).responseTopic().orElseThrow();
        assertThat(device.trySubscribe(0, 0, responseTopic, "$reply/#")).containsOnly(0x87);
        device.publish(Message.to(responseTopic)
                .correlationData(new byte[1])
                .payload("stray")
                .build());
        Collections.shuffle(requests, new Random(1));
        for (Message request : requests) {
            device.publish(replyTo(request, "re " + request.text()));
            device.publish(replyTo(request, "again"));
        }
        for (int i = 0; i < 20; i++) {
            assertThat(calls.get(i).join().json().get("payload").asText()).isEqualTo("re " + i);
        }
    }

    @Test
    void aRequestFailsAtOnceWithoutSubscribersAndLaterWithoutAReply() {
        assertThat(http.post("request", "{'topic':'out','payload':'','timeout_ms':600000}")
                        .status())
                .isEqualTo(503);
        assertThat(http.post("request", "{'topic':'in/q','payload':'','timeout_ms':200}")
                        .status())
                .isEqualTo(504);
        Message late = device.receive().message();
        assertThat(late.expiry()).hasValue(Duration.ofSeconds(1));

        var gathering = http.postLater("request", "{'topic':'in/q','payload':'','timeout_ms':60000,'max_replies':2}");
        Message request = device.receive().message();
        device.publish(replyTo(late, "late"));
        device.publish(replyTo(request, "one"));
        device.publish(replyTo(request, "").toBuilder().payload(new byte[] {-1}).build());
        JsonNode replies = gathering.join().json().get("replies");
        assertThat(replies.findValuesAsText("payload")).containsExactly("one", "/w==");
        assertThat(replies.findValuesAsText("payload_encoding")).containsExactly("plain", "base64");
    }

    @Test
    void tenThousandRequestsWaitAtOnce() {
        List<CompletableFuture<Message>> calls = IntStream.range(0, 10_000)
                .mapToObj(i -> server.broker.request(Packets.message("in/q", "" + i, 0), Duration.ofMinutes(1)))
                .toList();
        List<Message> requests =
                Stream.generate(() -> device.receive().message()).limit(10_000).toList();
        device.pipeline(
                10_000,
                i -> replyTo(requests.get(9999 - i), requests.get(9999 - i).text()));
        assertThat(calls)
                .map(call -> call.join().text())
                .isEqualTo(IntStream.range(0, 10_000).mapToObj(i -> "" + i).toList());
    }

    private static Message replyTo(Message request, String text) {
        return Message.to(request.responseTopic().orElseThrow())
                .correlationData(request.correlationData().orElseThrow())
                .payload(text)
                .qos(0)
                .build();
    }

    @Test
    void aClientThatIsAwayIsNoSubscriberAtQos0WhateverCameBefore() {
        server.client(Hello.durable("away")).subscribe("away", 1).disconnect();
        assertThat(http.post("publish/bulk", "[{'topic':'away','payload':'','qos':1},{'topic':'away','payload':''}]")
                        .json())
                .map(receipt -> receipt.has("id"))
                .containsExactly(true, false);
    }

    @ParameterizedTest
    @ValueSource(strings = {"'topic':'in/+'", "'topic':'$SYS/x'", "'topic':'in','encoding':'base64'"})
    void aBulksErrorSaysWhichMessageIsMeant(String fields) {
        assertThat(http.post("publish/bulk", "[{'topic':'in','payload':''},{'payload':'!'," + fields + "}]")
                        .json()
                        .get("index")
                        .asInt())
                .isOne();
    }
}
