package dev.nightjar;

import static dev.nightjar.bridge.BridgeTopic.Direction.BOTH;
import static dev.nightjar.bridge.BridgeTopic.Direction.IN;
import static dev.nightjar.bridge.BridgeTopic.Direction.OUT;
import static dev.nightjar.testing.Packets.message;
import static dev.nightjar.testing.Packets.retained;
import static org.assertj.core.api.Assertions.assertThat;

import dev.nightjar.access.Action;
import dev.nightjar.access.Rules;
import dev.nightjar.admin.DeadLetter;
import dev.nightjar.admin.RetainedInfo;
import dev.nightjar.api.Authorizer;
import dev.nightjar.api.Client;
import dev.nightjar.api.Limit;
import dev.nightjar.api.Message;
import dev.nightjar.api.Subscriber;
import dev.nightjar.api.UserProperty;
import dev.nightjar.bridge.BridgeTopic;
import dev.nightjar.testing.Cable;
import dev.nightjar.testing.Eventually;
import dev.nightjar.testing.Hello;
import dev.nightjar.testing.SocketPipe;
import dev.nightjar.testing.TestClient;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class BridgeTest {
    private final List<AutoCloseable> opened = new ArrayList<>();

    @AfterEach
    void closeAll() throws Exception {
        for (AutoCloseable each : opened) {
            each.close();
        }
    }

    private Nightjar start(UnaryOperator<NightjarBuilder> settings) {
        Nightjar broker =
                settings.apply(Nightjar.builder().port(0).inMemory().threads(2)).start();
        opened.add(0, broker);
        return broker;
    }

    private Nightjar start(Bridge bridge) {
        return start(builder -> builder.bridge(bridge));
    }

    private Cable cable() throws IOException {
        var cable = new Cable();
        opened.add(cable);
        return cable;
    }

    private static BlockingQueue<Message> listen(Nightjar broker, String filter) {
        var received = new LinkedBlockingQueue<Message>();
        broker.subscribe(filter, received::add);
        return received;
    }

    private static void awaitState(Nightjar broker, String state) throws InterruptedException {
        var reached = new CountDownLatch(1);
        Subscriber watcher = broker.subscribe("$SYS/broker/connection/b/state", message -> {
            if (message.text().equals(state)) {
                reached.countDown();
            }
        });
        reached.await();
        watcher.close();
    }

    private static List<String> until(BlockingQueue<Message> received, String last) throws InterruptedException {
        var lines = new ArrayList<String>();
        for (Message message = received.take(); !message.text().equals(last); message = received.take()) {
            lines.add(message.topic() + " " + message.text());
        }
        return lines;
    }

    @Test
    void aRequestCrossesWithAllItsPropertiesAndItsReplyFindsTheWayBack() throws Exception {
        Nightjar hub = start(builder -> builder.listener(Listener.webSocket(0)).port(0));
        Nightjar edge = start(Bridge.to("b", hub.uris().get(1).toString())
                .topic(BridgeTopic.of(BOTH, "#").withPrefixes("hub/", "sites/cabin/")));
        awaitState(edge, "1");
        awaitState(hub, "1");
        BlockingQueue<Message> requests = listen(hub, "sites/cabin/ask");
        BlockingQueue<Message> replies = listen(edge, "hub/answer");

        edge.publish(Message.to("hub/ask")
                        .qos(2)
                        .payload("time?")
                        .responseTopic("hub/answer")
                        .correlationData(new byte[] {0, -1})
                        .userProperty("k", "1")
                        .userProperty("k", "2")
                        .contentType("text/plain")
                        .utf8(true)
                        .expiry(Duration.ofHours(1))
                        .build())
                .join();

        Message request = requests.take();
        assertThat(request.responseTopic()).hasValue("sites/cabin/answer");
        assertThat(request.correlationData().orElseThrow()).containsExactly(0, -1);
        assertThat(request.userProperties()).containsExactly(new UserProperty("k", "1"), new UserProperty("k", "2"));
        assertThat(List.of(
                        request.qos(),
                        request.utf8(),
                        request.contentType(),
                        request.expiry().isPresent(),
                        request.text()))
                .isEqualTo(List.of(2, true, Optional.of("text/plain"), true, "time?"));
        hub.publish(Message.to("sites/cabin/answer")
                        .payload("noon")
                        .responseTopic("sites/cabin/thanks")
                        .build())
                .join();
        assertThat(replies.take().responseTopic()).hasValue("hub/thanks");
    }

    @ParameterizedTest
    @ValueSource(ints = {3, 4, 5})
    void eachRuleWorksOnlyInItsDirectionAndNothingEchoes(int level) throws Exception {
        Nightjar hub = start(builder -> builder);
        Nightjar edge = start(Bridge.to("b", cable().address(), hub.uri().toString())
                .protocolLevel(level)
                .topic(BridgeTopic.of(OUT, "up/#"))
                .topic(BridgeTopic.of(IN, "down/#"))
                .topic(BridgeTopic.of(BOTH, "both/#"))
                .topic(new BridgeTopic(OUT, "", 1, "siren", "alarm")));
        awaitState(edge, "1");
        BlockingQueue<Message> atHub = listen(hub, "#");
        BlockingQueue<Message> atEdge = listen(edge, "#");

        Stream.of("up/1", "down/1", "both/1", "siren")
                .forEach(topic -> edge.publish(message(topic, "e", 1)).join());
        edge.publish(message("up/end", "end", 1)).join();
        assertThat(until(atHub, "end")).containsExactly("up/1 e", "both/1 e", "alarm e");
        assertThat(until(atEdge, "end")).hasSize(4);
        Stream.of("up/2", "down/2", "both/2")
                .forEach(topic -> hub.publish(message(topic, "h", 1)).join());
        hub.publish(message("down/end", "end", 1)).join();
        assertThat(until(atEdge, "end")).containsExactly("down/2 h", "both/2 h");
    }

    @ParameterizedTest
    @ValueSource(ints = {4, 5})
    void retainedValuesAndDeletionsCrossAndAStaleOneNeverWins(int level) throws Exception {
        Nightjar hub = start(builder -> builder);
        Cable cable = cable();
        Nightjar edge =
                start(Bridge.to("b", cable.address()).protocolLevel(level).topic(BridgeTopic.of(BOTH, "t/#")));
        Stream.of("t/changed", "t/deleted", "t/theirs")
                .forEach(topic -> hub.publish(retained(topic, "stale", 1)).join());
        edge.publish(retained("t/changed", "new", 0)).join();
        edge.publish(retained("t/deleted", "", 1)).join();
        BlockingQueue<Message> arrived = listen(edge, "t/theirs");

        cable.leadTo(hub.port());

        assertThat(arrived.take().text()).isEqualTo("stale");
        for (Nightjar broker : List.of(hub, edge)) {
            BlockingQueue<Message> values = listen(broker, "t/+");
            broker.publish(message("t/end", "end", 1)).join();
            assertThat(until(values, "end")).containsExactlyInAnyOrder("t/changed new", "t/theirs stale");
        }
    }

    @Test
    void aRingOfThreeDeliversOnce() throws Exception {
        var cables = List.of(cable(), cable(), cable());
        List<Nightjar> ring = cables.stream()
                .map(cable -> start(
                        Bridge.to("b", cable.address()).reportsRemotely(false).topic(BridgeTopic.of(OUT, "#"))))
                .toList();
        IntStream.range(0, 3)
                .forEach(i -> cables.get(i).leadTo(ring.get((i + 1) % 3).port()));
        BlockingQueue<Message> atFirst = listen(ring.get(0), "#");
        BlockingQueue<Message> atThird = listen(ring.get(2), "#");

        ring.get(0).publish(message("t", "once", 1)).join();

        assertThat(atThird.take().userProperties()).isEmpty();
        ring.get(2).publish(message("t", "end", 1)).join(); // It follows the first back to where that began.
        assertThat(until(atFirst, "end")).containsExactly("t once");
    }

    @ParameterizedTest
    @ValueSource(ints = {4, 5})
    void refusedMessagesAreSetAsideAndBlockNothing(int level) throws Exception {
        var forbids = new AtomicBoolean(level == 5);
        Nightjar hub = start(builder -> builder.limit(Limit.PACKET_BYTES, 2048).authorizer(new Authorizer() {
            @Override
            public boolean mayPublish(Client client, String topic) {
                return !(topic.equals("forbidden") && forbids.get());
            }

            @Override
            public boolean mayReceive(Client client, String topic) {
                return true;
            }

            @Override
            public boolean maySubscribe(Client client, String filter) {
                return true;
            }
        }));
        Nightjar edge =
                start(Bridge.to("b", hub.uri().toString()).protocolLevel(level).topic(BridgeTopic.of(OUT, "#")));
        BlockingQueue<Message> atHub = listen(hub, "t");
        BlockingQueue<Message> allowedLater = listen(hub, "forbidden");
        Message forbidden = Message.to("forbidden")
                .payload("x")
                .userProperty("topic", "its own")
                .contentType("a/b")
                .build();
        Stream.of(message("t", "first", 2), forbidden, message("t", "x".repeat(5000), 1), message("t", "end", 2))
                .forEach(message -> edge.publish(message).join());
        assertThat(until(atHub, "end")).containsExactly("t first");
        DeadLetters letters = edge.admin().deadLettersOfBridge("b").orElseThrow();
        Eventually.holds(() -> assertThat(letters.list(null))
                .map(DeadLetter::topic)
                .isEqualTo(level == 5 ? List.of("forbidden", "t") : List.of("t")));
        forbids.set(false);
        letters.resend(null);
        assertThat(allowedLater.take())
                .usingRecursiveComparison()
                .isEqualTo(level == 5 ? forbidden : message("forbidden", "x", 1));
        Eventually.holds(() -> assertThat(letters.delete(null)).isOne());
        assertThat(edge.discards()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"4, 1", "4, 2", "5, 1", "5, 2"})
    void aTopicWithoutRoomStopsNoOtherAndCrossesInOrderOnceItHasRoom(int level, int qos) throws Exception {
        Nightjar hub =
                start(builder -> builder.limit(Limit.STORE_BYTES, 1 << 20).limit(Limit.RECEIVE_MAXIMUM, 20));
        Hello reader = Hello.durable("reader");
        TestClient.connect(hub.port(), reader).subscribe("full", qos).disconnect();
        assertThat(IntStream.range(0, 200)
                        .anyMatch(i -> hub.publish(message("full", " ".repeat(10_000), 1))
                                .handle((done, refusal) -> refusal != null)
                                .join()))
                .isTrue();
        BlockingQueue<Message> others = listen(hub, "other");
        Nightjar edge =
                start(Bridge.to("b", hub.uri().toString()).protocolLevel(level).topic(BridgeTopic.of(OUT, "#")));
        IntStream.range(0, 25)
                .forEach(i -> edge.publish(message("full", "m" + (10 + i), qos)).join());
        IntStream.rangeClosed(0, 100)
                .forEach(i -> edge.publish(message("other", i == 100 ? "end" : "o" + i, qos))
                        .join());
        assertThat(until(others, "end")).hasSize(100);
        Eventually.holds(() -> assertThat(edge.admin().bridges().get(0)).satisfies(state -> {
            assertThat(state.problem()).contains("dead letters", level == 5 ? "0x97" : "disconnects whenever");
            assertThat(state.deadLetters()).isEqualTo(25);
        }));
        String letter = edge.admin()
                .deadLettersOfBridge("b")
                .orElseThrow()
                .list(null)
                .findFirst()
                .orElseThrow()
                .letter()
                .topic();
        try (var stranger = TestClient.connect(edge.port(), Hello.of("stranger"))) {
            stranger.publish(retained(letter, "", 1));
        }
        assertThat(edge.admin().deleteRetained("$dead-letter/#")).isZero();
        hub.admin().purge("reader");
        try (var client = TestClient.connect(hub.port(), reader)) {
            List<String> arrived =
                    Stream.generate(() -> client.receive().text()).limit(25).toList();
            // Room may come between the tries of the oldest and the newest, which then overtakes the others.
            assertThat(arrived)
                    .doesNotHaveDuplicates()
                    .filteredOn(text -> !text.equals("m34"))
                    .isSorted();
        }
        Eventually.holds(
                () -> assertThat(edge.admin().bridges().get(0).problem()).isNull());
        assertThat(edge.discards()).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(ints = {4, 5})
    void afterAnOutageBothSidesHaveTheSameRetainedValues(int level) throws Exception {
        Nightjar hub = start(builder -> builder);
        Cable cable = cable();
        cable.leadTo(hub.port());
        Nightjar edge = start(Bridge.to("b", cable.address())
                .protocolLevel(level)
                .topic(BridgeTopic.of(BOTH, "t/#"))
                .topic(BridgeTopic.of(IN, "in/#")));
        awaitState(edge, "1");
        Stream.of("t/both", "t/quiet", "t/deleted", "t/fought", "t/same", "in/deleted", "in/quiet")
                .forEach(topic -> hub.publish(retained(topic, "old", 1)).join());
        Eventually.holds(() -> assertThat(values(edge)).hasSize(7));
        // A message whose PUBACK is cut off is rightly sent again, which would look like a repeated value below.
        Eventually.holds(() ->
                assertThat(hub.admin().session("b").orElseThrow().queued()).isZero());
        cable.cut();
        awaitState(edge, "0");
        awaitState(hub, "0");
        BlockingQueue<Message> unchanged = listen(edge, "t/same");
        Stream.of(retained("t/both", "edge", 1), retained("t/fought", "", 1))
                .forEach(message -> edge.publish(message).join());
        Stream.of(
                        retained("t/both", "hub", 1),
                        retained("t/fought", "hub", 1),
                        retained("t/quiet", "hub", 0),
                        retained("t/deleted", "", 0),
                        retained("in/quiet", "hub", 0),
                        retained("in/deleted", "", 0))
                .forEach(message -> hub.publish(message).join());
        cable.leadTo(hub.port());
        Eventually.holds(() -> assertThat(values(edge))
                .isEqualTo(values(hub))
                .containsEntry("t/quiet", "hub")
                .containsEntry("in/quiet", "hub")
                .doesNotContainKey("in/deleted"));
        assertThat(values(edge).containsKey("t/deleted"))
                .as("before MQTT 5 a missing value may only be withheld")
                .isEqualTo(level == 4);
        assertThat(unchanged).as("only the replay to this subscriber").hasSize(1);
    }

    @Test
    void aValueThatAnInterceptorMovedIsNotTakenForDeleted() throws Exception {
        Nightjar hub = start(builder -> builder);
        Cable cable = cable();
        cable.leadTo(hub.port());
        Nightjar edge =
                start(builder -> builder.bridge(Bridge.to("b", cable.address()).topic(BridgeTopic.of(IN, "in/#")))
                        .interceptor((_, message) -> Optional.of(
                                message.topic().equals("in/old")
                                        ? message.toBuilder().topic("in/moved").build()
                                        : message)));
        awaitState(edge, "1");
        Stream.of("in/old", "in/zapped")
                .forEach(topic -> hub.publish(retained(topic, "v", 0)).join());
        Eventually.holds(() -> assertThat(values(edge)).containsOnlyKeys("in/moved", "in/zapped"));
        cable.cut();
        awaitState(edge, "0");
        awaitState(hub, "0");
        hub.publish(retained("in/zapped", "", 0)).join();
        cable.leadTo(hub.port());
        Eventually.holds(() -> assertThat(values(edge)).containsOnlyKeys("in/moved"));
    }

    @Test
    void retainedValuesThatBothSidesKeepChangingEndUpTheSame() throws Exception {
        Nightjar hub = start(builder -> builder);
        Nightjar edge = start(Bridge.to("b", hub.uri().toString()).topic(BridgeTopic.of(BOTH, "t/#")));
        awaitState(edge, "1");
        for (int i = 0; i < 2000; i++) {
            CompletableFuture.allOf(
                            edge.publish(retained("t/" + i % 100, "e" + i, i % 3)),
                            hub.publish(retained("t/" + i % 100, "h" + i, i % 2)))
                    .join();
        }
        Eventually.holds(() -> assertThat(values(edge)).hasSize(100).isEqualTo(values(hub)));
    }

    private static Map<String, String> values(Nightjar broker) {
        return broker.admin()
                .retained("#", 0)
                .map(RetainedInfo::message)
                .collect(Collectors.toMap(Message::topic, Message::text));
    }

    @Test
    void aCutShowsInTheStateAndLosesNothingEitherWay() throws Exception {
        Nightjar hub = start(builder -> builder);
        Cable cable = cable();
        cable.leadTo(hub.port());
        Nightjar edge = start(Bridge.to("b", cable.address()).topic(BridgeTopic.of(BOTH, "#")));
        awaitState(edge, "1");
        BlockingQueue<Message> atHub = listen(hub, "up");
        BlockingQueue<Message> atEdge = listen(edge, "down");
        int count = 6000;
        for (int i = 0; i <= count; i++) {
            String text = i == count ? "end" : Integer.toString(i);
            var both = CompletableFuture.allOf(
                    edge.publish(message("up", text, 2)), hub.publish(message("down", text, 2)));
            if (i % 2000 == 1000) {
                both.join();
                cable.cut();
                awaitState(hub, "0");
                awaitState(edge, "0");
                cable.leadTo(hub.port());
                awaitState(edge, "1");
            }
        }
        assertThat(until(atHub, "end"))
                .isEqualTo(IntStream.range(0, count).mapToObj(i -> "up " + i).toList());
        assertThat(until(atEdge, "end"))
                .isEqualTo(IntStream.range(0, count).mapToObj(i -> "down " + i).toList());
    }

    @Test
    void noClientCanTakeABridgesSession() {
        try (var client =
                new TestClient(new SocketPipe(start(builder -> builder).port()))) {
            assertThat(client.connect(Hello.of("$bridge/b"))).isEqualTo(0x85);
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {4, 5})
    void messagesForAFullBrokerAreKeptUntilItHasRoom(int level) throws Exception {
        Nightjar hub = start(builder -> builder.limit(Limit.STORE_BYTES, 1 << 20));
        Hello reader = Hello.durable("reader");
        TestClient.connect(hub.port(), reader).subscribe("t", 1).disconnect();
        Nightjar edge = start(Bridge.to("b", hub.uri().toString())
                .protocolLevel(level)
                .longestRetrySeconds(1)
                .topic(BridgeTopic.of(OUT, "t")));
        awaitState(edge, "1");
        int count = 300;
        IntStream.range(0, count)
                .forEach(i ->
                        edge.publish(message("t", i + " ".repeat(10_000), 1)).join());

        Eventually.holds(
                () -> assertThat(edge.admin().bridges().get(0).deadLetters()).isPositive());

        try (var client = TestClient.connect(hub.port(), reader)) {
            var missing = new HashSet<>(IntStream.range(0, count).boxed().toList());
            while (!missing.isEmpty()) {
                assertThat(missing.remove(
                                Integer.valueOf(client.receive().text().strip())))
                        .isTrue();
            }
        }
        assertThat(edge.discards()).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(ints = {4, 5})
    void anIncomingMessagePastALimitBlocksNothing(int level) throws Exception {
        Nightjar hub = start(builder -> builder);
        Nightjar edge = start(builder -> builder.limit(Limit.PACKET_BYTES, 2048)
                .bridge(Bridge.to("b", hub.uri().toString())
                        .protocolLevel(level)
                        .topic(BridgeTopic.of(IN, "#").withPrefixes("a/b/", ""))));
        awaitState(edge, "1");
        BlockingQueue<Message> arrived = listen(edge, "#");
        Stream.of(message("x/".repeat(127), "deep", 1), message("t", "x".repeat(5000), 1), message("t", "end", 1))
                .forEach(message -> hub.publish(message).join());
        assertThat(until(arrived, "end")).isEmpty();
    }

    @Test
    void aBrokerThatRefusesTheWillIsStillReached() throws Exception {
        Nightjar hub = start(builder ->
                builder.policy(client -> Rules.builder().allow(Action.ALL, "#").build()));
        BlockingQueue<Message> arrived = listen(hub, "t");
        start(Bridge.to("b", hub.uri().toString()).protocolLevel(4).topic(BridgeTopic.of(OUT, "t")))
                .publish(message("t", "m", 1))
                .join();
        assertThat(arrived.take().text()).isEqualTo("m");
    }
}
