package dev.nightjar;

import static org.assertj.core.api.Assertions.assertThat;

import dev.nightjar.api.ClusterNode;
import dev.nightjar.api.Feed;
import dev.nightjar.api.Message;
import dev.nightjar.api.Sender;
import dev.nightjar.internal.commitlog.CommitLog;
import dev.nightjar.internal.commitlog.Committer;
import dev.nightjar.internal.commitlog.LocalCommitLog;
import dev.nightjar.internal.store.MemoryStore;
import dev.nightjar.internal.store.Store;
import dev.nightjar.testing.Eventually;
import dev.nightjar.testing.Hello;
import dev.nightjar.testing.Packets;
import dev.nightjar.testing.TestClient;
import java.lang.ref.WeakReference;
import java.lang.reflect.Proxy;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;

/** What must not outlast its use, and what must outlast an Error. */
class ReleaseTest {
    @Test
    void aClosedSenderAndFeedAreLetGo() throws Exception {
        try (var broker =
                Nightjar.builder().port(0).inMemory().feed("f", List.of("t")).start()) {
            List<WeakReference<?>> closed = useAndClose(broker);
            Eventually.holds(() -> {
                System.gc();
                assertThat(closed).allMatch(reference -> reference.get() == null);
            });
        }
    }

    private static List<WeakReference<?>> useAndClose(Nightjar broker) throws InterruptedException {
        try (Sender sender = broker.sender("s", Runnable::run);
                Feed feed = broker.feed("f")) {
            sender.publish(List.of(Message.to("t").build())).join();
            assertThat(feed.peek(1, 1)).hasSize(1);
            return List.of(new WeakReference<>(sender), new WeakReference<>(feed));
        }
    }

    @Test
    void anErrorInACommitDisconnectsTheClientsAndTheLogGoesOn() throws Exception {
        var failing = new AtomicBoolean();
        var memory = new MemoryStore(1 << 20);
        var store = (Store) Proxy.newProxyInstance(
                getClass().getClassLoader(), new Class<?>[] {Store.class}, (proxy, method, arguments) -> {
                    if (method.getName().equals("write") && failing.getAndSet(false)) {
                        throw new StackOverflowError();
                    }
                    return method.invoke(memory, arguments);
                });
        CommitLog.Provider log = (directory, limit, config, threads, listener) ->
                new LocalCommitLog(new Committer(store, config, listener), threads);
        var node = new ClusterNode() {
            @Override
            public <T> T unwrap(Class<T> type) {
                return type.cast(log);
            }
        };
        try (var broker = Nightjar.builder().port(0).cluster(node).start();
                var client = TestClient.connect(broker.port(), Hello.of("c"))) {
            failing.set(true);
            client.pipeline(1, i -> Packets.retained("t", "m", 1));
            assertThat(client.expectDisconnect()).isEqualTo(0x89);
            Eventually.holds(() -> broker.publish(Packets.retained("t", "m", 1)).join());
        }
    }
}
