package dev.nightjar.internal.state;

import dev.nightjar.admin.Departure;
import dev.nightjar.api.Discard;
import dev.nightjar.api.Feed;
import dev.nightjar.internal.queue.MessageRange;
import dev.nightjar.internal.queue.Sharing;
import dev.nightjar.mqtt.codec.Bytes;
import dev.nightjar.mqtt.codec.DeliveryOptions;
import dev.nightjar.mqtt.codec.MessageView;
import dev.nightjar.mqtt.codec.Writer;
import java.util.List;
import java.util.function.Supplier;

/** Queues an event for the subscribing feeds when a client connects or disconnects, in the same commit. */
final class ClientEvents {
    private final Commit commit;
    private final QueueStores queues;
    private final StateIndex index;
    private final SessionQueues sessionQueues;

    ClientEvents(Commit commit, QueueStores queues, StateIndex index, SessionQueues sessionQueues) {
        this.commit = commit;
        this.queues = queues;
        this.index = index;
        this.sessionQueues = sessionQueues;
    }

    void connected(SessionState session) {
        announce(session, () -> properties("connected", session));
    }

    void disconnected(SessionState session, Departure departure) {
        announce(
                session,
                () -> properties("disconnected", session)
                        .userProperty("reason", departure.reason().name())
                        .userProperty("by", departure.byBroker() ? "broker" : "client"));
    }

    private static Writer properties(String event, SessionState session) {
        return new Writer().userProperty("event", event).userProperty("sequence", Long.toString(session.connectNumber));
    }

    private void announce(SessionState session, Supplier<Writer> properties) {
        for (SessionState feed : session.kind.isInternal() ? List.<SessionState>of() : index.eventFeeds()) {
            if (queues.isOutOfRoom(feed)) {
                commit.discard(feed.id, Discard.SHED, 1);
            } else {
                var event = MessageRange.of(MessageView.of(
                        Feed.CLIENT_EVENTS, 1, false, properties.get().toBytes(), Bytes.NONE));
                sessionQueues.offer(feed, event, DeliveryOptions.UNCHANGED, Sharing.NONE, session.asPublisher());
            }
        }
    }
}
