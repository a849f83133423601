package dev.nightjar.server;

import static org.assertj.core.api.Assertions.assertThat;

import dev.nightjar.server.testing.ApiClient;
import dev.nightjar.server.testing.TestServer;
import dev.nightjar.testing.Hello;
import dev.nightjar.testing.Packets;
import dev.nightjar.testing.TestClient;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What scripts that were written for EMQX send. */
class EmqxScriptsTest {
    @TempDir
    Path directory;

    private TestServer server;
    private ApiClient http;

    @BeforeEach
    void start() throws IOException {
        server = TestServer.withHttp(directory, "");
        http = server.http("root");
    }

    @AfterEach
    void stop() {
        server.close();
    }

    @Test
    void numbersMayStandInQuotesButNoKeyTwice() {
        TestClient client = server.client(Hello.of("c")).subscribe("t", 2);
        assertThat(http.post("publish", "{'topic':'t','payload':'','qos':'1','retain':'false'}")
                        .status())
                .isEqualTo(200);
        assertThat(client.receive().qos()).isOne();
        assertThat(http.post("publish", "{'topic':'a','payload':'','topic':'t'}")
                        .text())
                .contains("BAD_REQUEST", "Duplicate field 'topic'");
    }

    @Test
    void noFilterIsIgnored() {
        server.client(Hello.of("c")).subscribe("t", 0);
        assertThat(Stream.of("node=nightjar", "node=other", "durable=true", "_=1")
                        .map(filter -> http.get("subscriptions?" + filter)
                                .column("topic")
                                .size()))
                .containsExactly(1, 0, 0, 1);
        assertThat(Stream.of("subscriptions", "clients", "mqtt/retainer/messages", "bridges")
                        .map(path -> http.get(path + "?zone=a").text()))
                .allMatch(text -> text.contains("unknown parameter"));
    }

    @Test
    void retainedMessagesAreDeletedByWildcard() {
        Stream.of("a/1", "a/2", "b")
                .forEach(topic ->
                        server.broker.publish(Packets.retained(topic, "m", 1)).join());
        assertThat(http.delete("mqtt/retainer/message/a%2F%23").status()).isEqualTo(204);
        assertThat(http.delete("mqtt/retainer/message/a%2F%23").status()).isEqualTo(404);
        assertThat(http.get("mqtt/retainer/messages").column("topic")).containsExactly("b");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void waitingAndUnacknowledgedMessagesAreListedByPosition(boolean durable) {
        TestClient client = server.client((durable ? Hello.durable("c") : Hello.of("c")).receiveMaximum(2))
                .subscribe("t", 1);
        IntStream.range(0, 5)
                .forEach(i ->
                        server.broker.publish(Packets.message("t", "m" + i, 1)).join());
        client.expectPublish();
        client.expectPublish();
        ApiClient.Response first = http.get("clients/c/mqueue_messages?payload=plain&limit=2");
        assertThat(first.column("payload")).containsExactly("m2", "m3");
        ApiClient.Response last = http.get("clients/c/mqueue_messages?position="
                + first.json().at("/meta/position").asText());
        assertThat(last.column("payload")).containsExactly("bTQ=");
        assertThat(last.json().at("/meta/position").asText()).isEqualTo("end_of_data");
        assertThat(http.get("clients/c/mqueue_messages?max_payload_bytes=1").column("topic"))
                .hasSize(1);
        ApiClient.Response inFlight = http.get("clients/c/inflight_messages?payload=plain");
        if (durable) {
            assertThat(inFlight.column("payload")).containsExactly("m0", "m1");
            client.disconnect();
            assertThat(http.get("clients/c/inflight_messages?payload=plain").text())
                    .isEqualTo(inFlight.text());
        } else {
            assertThat(inFlight.status()).isEqualTo(501);
        }
    }

    @Test
    void aKeyAndItsSecretLogIn() {
        ApiClient stranger = new ApiClient(http.base, null);
        String token = stranger.post("login", "{'username':'reader','password':'reader-secret'}")
                .json()
                .get("token")
                .asText();
        assertThat(new ApiClient(http.base, "Bearer " + token).get("clients").status())
                .isEqualTo(200);
        assertThat(stranger.post("login", "{'username':'root','password':'reader-secret'}")
                        .status())
                .isEqualTo(401);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            administrator:connections, monitoring | 200 403 200 403
            viewer:publish,connections            | 200 403 403 403
            publisher:publish                     | 403 202 403 403
            administrator:                        | 403 403 403 403
            administrator:2027-01-01T00:00:00Z    | 403 403 403 403
            ns:plant::administrator               | 403 403 403 403
            """)
    void aFourthFieldGrantsNoMoreThanItSays(String tail, String statuses) throws IOException {
        Files.writeString(directory.resolve("keys"), "k:k-secret:" + tail);
        server.reload();
        ApiClient limited = server.http("k");
        assertThat(Stream.of(
                                limited.get("clients"),
                                limited.post("publish", "{'topic':'t','payload':''}"),
                                limited.get("/metrics"),
                                limited.post("workbenches", ""))
                        .map(answer -> "" + answer.status()))
                .containsExactly(statuses.split(" ", -1));
    }
}
