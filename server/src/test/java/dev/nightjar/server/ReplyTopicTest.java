package dev.nightjar.server;

import static org.assertj.core.api.Assertions.assertThat;

import dev.nightjar.api.ReplyTopic;
import dev.nightjar.server.testing.TestServer;
import dev.nightjar.testing.Eventually;
import dev.nightjar.testing.Hello;
import dev.nightjar.testing.Packets;
import dev.nightjar.testing.TestClient;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Requests to a device that speaks MQTT 3.1.1. */
class ReplyTopicTest {
    private static final String REQUEST = "{'topic':'cmd','reply_topic':'stat','timeout_ms':30000,%s}";

    private TestServer server;
    private TestClient device;

    @BeforeEach
    void start(@TempDir Path directory) throws IOException {
        server = TestServer.withHttp(directory, "");
        device = server.client(Hello.of("device").level(4)).subscribe("cmd", 1);
        device.publish(Packets.retained("stat", "old", 1));
    }

    @AfterEach
    void stop() {
        device.close();
        server.close();
    }

    @Test
    void theReplyIsTheNextMessageAndNeverTheRetainedOne() throws Exception {
        for (String reply : List.of("on", "off")) {
            var call = server.http("root").postLater("request", REQUEST.formatted("'payload':'toggle'"));
            device.receive();
            device.publish(Packets.retained("stat", reply, 1));
            assertThat(call.join().json().get("payload").asText()).isEqualTo(reply);
        }
        Eventually.holds(() -> assertThat(server.http("root")
                        .post("publish", "{'topic':'stat','payload':''}")
                        .status())
                .isEqualTo(202));
    }

    @Test
    void concurrentRequestsAreToldApartByAField() {
        var calls = Stream.of(1, 2)
                .map(id -> server.http("root")
                        .postLater(
                                "request", REQUEST.formatted("'match_field':'id','payload':'{\\'id\\':" + id + "}'")))
                .toList();
        device.receive();
        device.receive();
        List.of("not JSON", "{\"id\":3}", "{\"id\":2.0}", "{\"id\":1}")
                .forEach(reply -> device.publish("stat", reply, 0));
        assertThat(calls)
                .map(call -> call.join().json().get("payload").asText())
                .containsExactly("{\"id\":1}", "{\"id\":2.0}");
    }

    @Test
    void theLibraryTakesAReplyTopicToo() {
        var reply = server.broker.request(Packets.message("cmd", "", 1), ReplyTopic.of("stat"), Duration.ofSeconds(30));
        device.receive();
        device.publish("stat", "new", 0);
        assertThat(reply.join().text()).isEqualTo("new");
    }

    @Test
    void aReplyTopicIsNoWayToReadWhatTheKeyMayNot() {
        String request = REQUEST.formatted("'payload':''");
        assertThat(server.http("writer").post("request", request).status()).isEqualTo(403);
        assertThat(Stream.of("#", "$reply/other", "cmd"))
                .allMatch(topic -> server.http("root")
                                .post("request", request.replace("stat", topic))
                                .status()
                        == 400);
        assertThat(server.http("root")
                        .post("request", REQUEST.formatted("'payload':'{}','match_field':'id'"))
                        .status())
                .isEqualTo(400);
    }
}
