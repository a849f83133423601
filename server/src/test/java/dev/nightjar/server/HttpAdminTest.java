package dev.nightjar.server;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.nightjar.admin.Metric;
import dev.nightjar.api.Message;
import dev.nightjar.server.testing.ApiClient;
import dev.nightjar.server.testing.TestServer;
import dev.nightjar.testing.Eventually;
import dev.nightjar.testing.Hello;
import dev.nightjar.testing.Packets;
import dev.nightjar.testing.TestClient;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class HttpAdminTest {
    private TestServer server;
    private ApiClient http;

    @BeforeEach
    void start(@TempDir Path directory) throws IOException {
        server = TestServer.withHttp(directory, "sys_interval_seconds = 1\n");
        http = server.http("root");
    }

    @AfterEach
    void stop() {
        server.close();
    }

    @Test
    void clientsArePagedFilteredAndDescribed() {
        TestClient pump = server.client(Hello.of("a/pümp 1").user("ann", "x").keepAlive(30))
                .subscribe("t", 1);
        pump.publish("t", "xyz", 1);
        pump.expectPublish();
        server.client(Hello.durable("b").level(4)).disconnect();
        server.client(Hello.of("c"));
        http.post("publish", "{'topic':'x','payload':''}");

        assertThat(http.get("clients?limit=2").json().get("meta"))
                .isEqualTo(ApiClient.json("{'page':1,'limit':2,'hasnext':true,'count':3}"));
        assertThat(http.get("clients?limit=2&page=2").column("clientid")).containsExactly("c");
        Map.of(
                        "clientid=b&clientid=c", "b,c",
                        "conn_state=disconnected", "b",
                        "proto_ver=5&like_clientid=c", "c",
                        "username=ann&ip_address=127.0.0.1", "a/pümp 1",
                        "clean_start=false&gte_created_at=2020-01-01T00:00:00%2B01:00", "b",
                        "lte_connected_at=1000", "")
                .forEach((query, ids) -> assertThat(
                                String.join(",", http.get("clients?" + query).column("clientid")))
                        .isEqualTo(ids));
        assertThat(http.get("clients?like_username=an").json().get("meta").has("count"))
                .isFalse();
        assertThat(http.get("clients?limit=10001").text()).contains("limit must be");

        assertThat(((ObjectNode) http.get("clients/" + ApiClient.escape("a/pümp 1"))
                                .json())
                        .retain(
                                "keepalive",
                                "inflight_cnt",
                                "recv_msg",
                                "recv_pkt",
                                "send_msg",
                                "send_pkt",
                                "subscriptions_cnt"))
                .isEqualTo(
                        ApiClient.json(
                                "{'keepalive':30,'inflight_cnt':1,'recv_msg':1,'recv_pkt':3,'send_msg':1,'send_pkt':4,'subscriptions_cnt':1}"));
        assertThat(http.get("clients/b").json().at("/last_disconnect/by").asText())
                .isEqualTo("client");
        assertThat(http.get("clients/nobody").json().get("code").asText()).isEqualTo("CLIENTID_NOT_FOUND");
    }

    @Test
    void subscriptionsShowTheirOptions() {
        server.client(Hello.of("a")).trySubscribe(1 | Packets.NO_LOCAL | Packets.NO_RETAINED, 7, "x/+");
        server.client(Hello.durable("b"))
                .subscribe("$share/g/x/#", 2)
                .subscribe("y", 0)
                .disconnect();
        assertThat(http.get("clients/a/subscriptions").json())
                .isEqualTo(
                        ApiClient.json(
                                "[{'node':'nightjar','clientid':'a','topic':'x/+','qos':1,'nl':1,'rap':0,'rh':2,'subid':7,'durable':false}]"));
        assertThat(http.get("subscriptions?match_topic=x/1").column("topic")).containsExactly("x/+", "$share/g/x/#");
        assertThat(http.get("subscriptions?share_group=g").column("topic")).containsExactly("$share/g/x/#");
        assertThat(http.get("subscriptions?clientid=b&qos=0").column("topic")).containsExactly("y");
    }

    @Test
    void disconnectingKeepsTheSessionAndDeletingEndsIt() {
        TestClient client = server.client(Hello.durable("a"));
        assertThat(http.post("clients/a/disconnect", "").status()).isEqualTo(204);
        assertThat(client.expectDisconnect()).isEqualTo(0x98);
        client = server.client(Hello.durable("a"));
        assertThat(client.sessionPresent()).isTrue();
        assertThat(http.delete("clients/a").status()).isEqualTo(204);
        assertThat(client.expectDisconnect()).isEqualTo(0x98);
        assertThat(server.client(Hello.durable("a")).sessionPresent()).isFalse();
        server.client(Hello.of("b"));
        assertThat(http.post("clients/kickout/bulk", "['a','b','nobody']").status())
                .isEqualTo(204);
        assertThat(http.get("clients").column("clientid")).isEmpty();
    }

    @Test
    void purgingEmptiesAQueueButLetsABegunQos2ExchangeFinish() {
        TestClient reader = server.client(Hello.durable("a").receiveMaximum(2)).subscribe("t", 2);
        TestClient writer = server.client(Hello.of("w"));
        IntStream.range(0, 5).forEach(i -> writer.publish("t", "m" + i, i == 1 ? 2 : 1));
        reader.expectPublish();
        reader.expectPublish();
        assertThat(http.get("clients/a/queue?limit=2&page=2").column("payload")).containsExactly("m2", "m3");
        assertThat(http.get("clients/a").json().get("mqueue_len").asInt()).isEqualTo(3);

        assertThat(http.delete("clients/a/queue").json().get("purged").asInt()).isEqualTo(4);
        assertThat(http.get("clients/a/queue").column("payload")).containsExactly("m1");
        assertThat(http.get("clients/a").json().at("/discards/purged").asInt()).isEqualTo(4);
        writer.publish("t", "after", 1);
        TestClient back = server.client(Hello.durable("a"));
        assertThat(List.of(back.receive().text(), back.receive().text())).containsExactly("m1", "after");
    }

    @Test
    void retainedMessagesAreListedAcrossSlicesAndDeletedByTopicBranchOrAll() {
        TestClient writer = server.client(Hello.of("w").user("ann", "x"));
        writer.pipeline(2500, i -> Packets.retained("r/%04d".formatted(i), "v" + i, 0));
        writer.publish(Packets.retained("$own/t", "x", 1));
        http.post("publish", "{'topic':'z','payload':'1','retain':true}");

        String all = "mqtt/retainer/messages";
        assertThat(http.get(all + "?limit=2&page=1000").column("topic")).containsExactly("r/1997", "r/1998");
        assertThat(http.get(all).json().at("/meta/count").asInt()).isEqualTo(2502);
        assertThat(http.get(all + "?topic=%2B").column("from_clientid")).containsExactly("http_api");
        String one = "mqtt/retainer/message/r%2F0001";
        assertThat(((ObjectNode) http.get(one).json()).retain("payload", "from_clientid", "from_username"))
                .isEqualTo(ApiClient.json("{'payload':'djE=','from_clientid':'w','from_username':'ann'}"));
        assertThat(List.of(http.delete(one).status(), http.delete(one).status()))
                .containsExactly(204, 404);
        http.delete(all + "?topic=r/%23");
        assertThat(http.get(all).column("topic")).containsExactly("$own/t", "z");
        http.delete(all);
        assertThat(http.get(all).json().at("/meta/count").asInt()).isZero();
    }

    @Test
    void prometheusTheApiAndSysTellTheSameMetrics() throws Exception {
        server.client(Hello.durable("away"))
                .subscribe("t", 1)
                .subscribe("$share/g/u", 0)
                .disconnect();
        TestClient small =
                server.client(Hello.of("small").maximumPacketSize(100)).subscribe("t", 0);
        small.publish(Packets.retained("t", "x".repeat(200), 1));
        small.ping();
        Map<Metric, Integer> expected = Map.of(
                Metric.CLIENTS_CONNECTED,
                1,
                Metric.CLIENTS_OFFLINE,
                1,
                Metric.SUBSCRIPTIONS,
                2,
                Metric.SHARED_SUBSCRIPTIONS,
                1,
                Metric.MESSAGES_RECEIVED,
                1,
                Metric.PAYLOAD_BYTES_RECEIVED,
                200,
                Metric.QUEUED_MESSAGES,
                1,
                Metric.RETAINED_MESSAGES,
                1,
                Metric.MESSAGES_DISCARDED,
                1,
                Metric.CONNECTS,
                2);
        JsonNode metrics = http.get("figures").json();
        expected.forEach((metric, value) ->
                assertThat(metrics.get(metric.key()).asInt()).as("%s", metric).isEqualTo(value));
        assertThat(http.get("/metrics").text())
                .contains(
                        "nightjar_clients_connected 1.0",
                        "nightjar_messages_received_total 1.0",
                        "nightjar_messages_discarded_total{cause=\"too_large\"} 1.0",
                        "jvm_memory_used_bytes");

        Eventually.holds(() -> {
            TestClient watcher = server.client(Hello.of("watcher")).subscribe("$SYS/+/retained messages/count", 1);
            Message value = watcher.receive().message();
            watcher.disconnect();
            assertThat(value.text()).isEqualTo("1");
            assertThat(value.retain()).isTrue();
        });
        TestClient watcher = server.client(Hello.of("watcher")).subscribe("$SYS/broker/uptime", 0);
        assertThat(watcher.receive().text())
                .matches("\\d+ seconds")
                .isNotEqualTo(watcher.receive().text());
        assertThat(http.get("/status").text()).isEqualTo("Node nightjar is started\nemqx is running");
    }

    @Test
    void theManualListsEveryMetric() throws IOException {
        assertThat(Files.readAllLines(Path.of("../docs/monitoring.md")))
                .containsAll(Stream.of(Metric.values())
                        .map(metric -> "| `%s` | %s | %s | %s |"
                                .formatted(
                                        metric.key(),
                                        metric.kind().name().toLowerCase(Locale.ROOT),
                                        metric.meaning(),
                                        metric.topics().stream()
                                                .map(topic -> "`" + topic + "`")
                                                .collect(Collectors.joining(", "))))
                        .toList());
    }

    @ParameterizedTest
    @ValueSource(strings = {"topics=a", "limit=1", "topic=a&topic=b", "topic=%FF"})
    void aMistypedParameterDeletesNothing(String query) {
        server.broker.publish(Packets.retained("a", "1", 1)).join();
        assertThat(http.delete("mqtt/retainer/messages?" + query).status()).isEqualTo(400);
        assertThat(server.broker.admin().retainedCount()).isOne();
    }
}
