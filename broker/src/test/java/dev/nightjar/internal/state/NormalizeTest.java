package dev.nightjar.internal.state;

import static org.assertj.core.api.Assertions.assertThat;

import dev.nightjar.internal.origin.Origin;
import dev.nightjar.internal.origin.SessionKind;
import dev.nightjar.internal.store.Changes;
import dev.nightjar.internal.store.MemoryStore;
import dev.nightjar.internal.store.Store;
import dev.nightjar.internal.store.StoreUsage;
import dev.nightjar.internal.time.BrokerTime;
import dev.nightjar.mqtt.codec.Bytes;
import dev.nightjar.mqtt.codec.DeliveryOptions;
import dev.nightjar.mqtt.codec.MessageView;
import dev.nightjar.mqtt.codec.Subscription;
import dev.nightjar.testing.Stores;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class NormalizeTest {
    private static final StateLimits LIMITS = new StateLimits(1000, 0, 0, 0, new CommitRules(2000, CommitRules.FORMAT));
    private static final StoreUsage EMPTY = new StoreUsage(0, Long.MAX_VALUE, 0);
    private static final int SESSIONS = 200;

    private long millis;

    private static Origin origin(int nodeEpoch, int number) {
        return new Origin(Origin.withNodeEpoch(number, nodeEpoch), "c" + number, SessionKind.CLIENT);
    }

    private void apply(Command command, StateMachine... machines) {
        millis += 10;
        for (StateMachine machine : machines) {
            machine.apply(List.of(command), new BrokerTime(millis, millis), EMPTY);
        }
    }

    private static Command open(Origin origin) {
        return new Command.OpenSession(origin, null, null, true, 3600, 10, true, null, null);
    }

    /** A lost node's sessions are disconnected over many commits, and a message for one of them writes its record meanwhile. */
    @Test
    void aReplicaThatIsLoadedWhileDisconnectionsArePostponedGoesOnLikeTheOthers() {
        var store = new MemoryStore(Long.MAX_VALUE);
        StateMachine running = StateMachine.replica(store, LIMITS, new BrokerTime(0, 0));
        IntStream.range(0, SESSIONS).forEach(number -> apply(open(origin(1, number)), running));
        var subscription = new Subscription("t", false, DeliveryOptions.of(1, false, 0));
        apply(new Command.AddSubscriptions(origin(1, 99), List.of(subscription), List.of()), running);
        Origin publisher = origin(2, SESSIONS);
        apply(open(publisher), running);
        apply(new Command.DropConnections(1, false), running);
        byte[] record = MessageView.of("t", 1, false, Bytes.NONE, Bytes.NONE).record();
        apply(new Command.Publish(new PublishBatch(publisher, record), new byte[] {0, 1}), running);

        var now = new BrokerTime(millis, millis);
        running.normalize(now);
        var snapshot = new MemoryStore(Long.MAX_VALUE);
        var changes = new Changes();
        try (Store.Cursor cursor = store.scan(new byte[0], new byte[] {-1})) {
            for (; cursor.key() != null; cursor.next()) {
                changes.put(cursor.key(), cursor.value(), false);
            }
        }
        snapshot.write(changes, 0);
        StateMachine loaded = StateMachine.replica(snapshot, LIMITS, now);
        loaded.restore(running.pendingCommands());
        loaded.normalize(now);

        IntStream.range(0, SESSIONS).forEach(_ -> apply(new Command.Tick(), running, loaded));
        assertThat(Stores.contents(snapshot)).isEqualTo(Stores.contents(store));
    }
}
