package dev.nightjar;

import static dev.nightjar.testing.Packets.message;
import static dev.nightjar.testing.Packets.retained;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.nightjar.api.Client;
import dev.nightjar.api.Discard;
import dev.nightjar.api.Events;
import dev.nightjar.api.Limit;
import dev.nightjar.api.Message;
import dev.nightjar.api.NightjarException;
import dev.nightjar.api.ReasonCode;
import dev.nightjar.api.RefusedException;
import dev.nightjar.api.Subscriber;
import dev.nightjar.api.Verdict;
import dev.nightjar.testing.Hello;
import dev.nightjar.testing.SocketPipe;
import dev.nightjar.testing.TestClient;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class EmbeddingTest {
    private final BlockingQueue<Message> received = new LinkedBlockingQueue<>();

    private static NightjarBuilder builder() {
        return Nightjar.builder().port(0).inMemory();
    }

    @Test
    void aLoginPastThoseThatMayWaitIsToldThatTheBrokerIsBusy() throws InterruptedException {
        var answering = new CompletableFuture<Verdict>();
        try (var broker = builder()
                .limit(Limit.WAITING_LOGINS, 2)
                .threads(1)
                .authenticator(login -> answering.join())
                .start()) {
            List<TestClient> clients = IntStream.range(0, 64 + 2 + 1)
                    .mapToObj(i -> new TestClient(new SocketPipe(broker.port())))
                    .toList();
            var codes = new LinkedBlockingQueue<Integer>();
            for (TestClient client : clients) {
                new Thread(() -> codes.add(client.connect(Hello.of("")))).start();
            }
            assertThat(codes.take()).isEqualTo(0x89);
            answering.complete(Verdict.allowAnonymously());
            for (int i = 1; i < clients.size(); i++) {
                assertThat(codes.take()).isZero();
            }
            clients.forEach(TestClient::close);
        }
    }

    @Test
    void aRequestPastThoseThatMayWaitIsRefused() throws InterruptedException {
        try (var broker = builder().start()) {
            var asked = new CountDownLatch(100_000);
            broker.subscribe("silent", message -> asked.countDown());
            Supplier<CompletableFuture<Message>> ask =
                    () -> broker.request(Message.to("silent").build(), Duration.ofMinutes(10));
            List<CompletableFuture<Message>> waiting =
                    Stream.generate(ask).limit(100_000).toList();
            assertThatThrownBy(ask.get()::join).hasMessageContaining("100,000 requests are waiting");
            asked.await();
            assertThat(waiting).noneMatch(CompletableFuture::isDone);
        }
    }

    @Test
    void theProgramAndNetworkClientsReachEachOther() throws InterruptedException {
        try (var broker = builder().start();
                var device =
                        TestClient.connect(broker.port(), Hello.of("device")).subscribe("commands", 2)) {
            broker.publish(retained("state", "stored", 1)).join();
            broker.subscribe("state", received::add);
            Message request = Message.to("commands")
                    .payload("on")
                    .qos(2)
                    .responseTopic("state")
                    .correlationData(new byte[] {1})
                    .build();

            broker.publish(request).join();
            assertThat(device.receive().message()).usingRecursiveComparison().isEqualTo(request);
            device.publish("state", "on", 2);

            assertThat(received.take().text()).isEqualTo("stored");
            assertThat(received.take().text()).isEqualTo("on");
        }
    }

    @Test
    void aFloodReachesAHandlerWholeAndInOrder() throws InterruptedException {
        try (var broker = builder().start()) {
            broker.subscribe("t", received::add);
            for (int i = 0; i < 200_000; i++) {
                var _ = broker.publish(message("t", "" + i, i % 3));
            }
            broker.publish(Message.to("t").payload(new byte[5 << 20]).build()).join();
            for (int i = 0; i < 200_000; i++) {
                assertThat(received.take().text()).isEqualTo("" + i);
            }
            assertThat(received.take().payload()).hasSize(5 << 20);
        }
    }

    @Test
    void aHandlerMayBlockOnAPublishOrThrow() throws InterruptedException {
        try (var broker = builder().start()) {
            broker.subscribe("reply", received::add);
            broker.subscribe("request", request -> {
                broker.publish(message("reply", request.text(), 1)).join();
                throw new IllegalStateException("afterwards");
            });
            broker.publish(message("request", "1", 1)).join();
            broker.publish(message("request", "2", 1)).join();
            assertThat(List.of(received.take().text(), received.take().text())).containsExactly("1", "2");
        }
    }

    @Test
    void mistakesAndRefusalsAreExplained() {
        try (var broker = builder().limit(Limit.STORE_BYTES, 100).start()) {
            assertThatThrownBy(() -> broker.publish(message("a/+", "", 0)).join())
                    .isInstanceOf(IllegalArgumentException.class)
                    .hasMessageContaining("wildcard");
            assertThatThrownBy(() -> broker.subscribe("a#", received::add))
                    .isInstanceOf(IllegalArgumentException.class)
                    .hasMessageContaining("whole last level");
            assertThatThrownBy(() -> broker.subscribe("a/".repeat(200), received::add))
                    .isInstanceOf(RefusedException.class)
                    .hasMessageContaining("128 levels");
            broker.publish(retained("a", "x".repeat(100), 1)).join();
            assertThatThrownBy(() -> broker.publish(retained("b", "x", 2)).join())
                    .hasCauseInstanceOf(RefusedException.class)
                    .hasMessageContaining("no room");
        }
    }

    @Test
    void aClosedSubscriberGetsNothingMore() {
        try (var broker = builder().start();
                var client = TestClient.connect(broker.port(), Hello.of("c"))) {
            Subscriber subscriber = broker.subscribe("t", received::add);
            subscriber.close();
            subscriber.ended().join();
            assertThat(client.publish("t", "m", 1)).isEqualTo(0x10);
        }
    }

    @Test
    void eventsAreHeardAndAFailingListenerChangesNothing() {
        var heard = new CopyOnWriteArrayList<String>();
        var events = new Events() {
            @Override
            public void connected(Client client, boolean sessionResumed) {
                heard.add("connected " + client.id());
                throw new IllegalStateException("a bug");
            }

            @Override
            public void subscribed(Client client, String filter, int qos) {
                heard.add("subscribed " + filter);
            }

            @Override
            public void unsubscribed(Client client, String filter) {
                heard.add("unsubscribed " + filter);
            }

            @Override
            public void discarded(String clientId, Discard cause, long count) {
                heard.add("discarded " + cause);
            }

            @Override
            public void disconnected(Client client, ReasonCode reason, String cause) {
                heard.add("disconnected " + reason);
            }
        };
        try (var broker = builder()
                .events(events)
                .onPublish((client, message) -> heard.add("published " + message.topic()))
                .start()) {
            TestClient client = TestClient.connect(broker.port(), Hello.of("c").maximumPacketSize(30))
                    .subscribe("t", 0);
            client.publish("t", "x".repeat(30), 1);
            client.unsubscribe("t");
            client.disconnect();
            assertThat(broker.discards())
                    .isEqualTo(Map.of(Discard.TOO_LARGE, 1L))
                    .isEqualTo(broker.discards("c"));
        }
        assertThat(heard)
                .containsExactly(
                        "connected c",
                        "subscribed t",
                        "published t",
                        "discarded TOO_LARGE",
                        "unsubscribed t",
                        "disconnected SUCCESS");
    }

    @Test
    void brokersInOneJvmShareNothingAndCloseFreesThreadsAndPorts() throws IOException {
        int port;
        TestClient client;
        try (var first = builder()
                        .authenticator(login -> Verdict.allowAnonymously())
                        .start();
                var second = builder().start()) {
            port = first.port();
            second.subscribe("t", received::add);
            client = TestClient.connect(port, Hello.of("c"));
            assertThat(client.publish("t", "m", 1)).isEqualTo(0x10);
            assertThatThrownBy(() -> builder().port(second.port()).start())
                    .isInstanceOf(NightjarException.class)
                    .hasMessageContaining("Address already in use");
        }
        assertThat(client.expectDisconnect()).isEqualTo(0x8B);
        client.close();
        assertThat(Thread.getAllStackTraces().keySet())
                .noneMatch(thread -> thread.getName().startsWith("nightjar-"));
        try (var again = builder().port(port).start()) {
            assertThat(again.uri()).hasToString("tcp://127.0.0.1:" + port);
        }
    }

    @Test
    void anOpenAddressNeedsAuthenticationOrConsent() {
        assertThatThrownBy(() -> builder().bind("0.0.0.0").start())
                .isInstanceOf(NightjarException.class)
                .hasMessageContaining("without authentication");
    }

    @Test
    void aCallbackMayWaitForAnotherPublish() throws InterruptedException {
        try (var broker = builder().start()) {
            broker.subscribe("second", received::add);
            CompletableFuture.allOf(IntStream.range(0, 20)
                            .mapToObj(i -> broker.publish(retained("first", "m", 1))
                                    .thenRun(() -> broker.publish(message("second", "m", 1))
                                            .join()))
                            .toArray(CompletableFuture<?>[]::new))
                    .join();
            assertThat(received.take().topic()).isEqualTo("second");
        }
    }
}
