package dev.nightjar.internal.state;

import dev.nightjar.admin.Departure;
import dev.nightjar.admin.Visit;
import dev.nightjar.api.Discard;
import dev.nightjar.api.Feed;
import dev.nightjar.internal.queue.MessageRange;
import dev.nightjar.internal.queue.Sharing;
import dev.nightjar.mqtt.codec.Bytes;
import dev.nightjar.mqtt.codec.DeliveryOptions;
import dev.nightjar.mqtt.codec.MessageView;
import dev.nightjar.mqtt.codec.Writer;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;

/** Announces that a client has connected or disconnected, in the same commit: to the feeds that ask for it, and as {@link Presence}. */
final class ClientEvents {
    private final Commit commit;
    private final QueueStores queues;
    private final StateIndex index;
    private final SessionQueues sessionQueues;
    private final Publishing publishing;

    ClientEvents(
            Commit commit, QueueStores queues, StateIndex index, SessionQueues sessionQueues, Publishing publishing) {
        this.publishing = publishing;
        this.commit = commit;
        this.queues = queues;
        this.index = index;
        this.sessionQueues = sessionQueues;
    }

    void connected(SessionState session) {
        announce(session, () -> properties("connected", session));
        publishPresence(
                session,
                visit -> Presence.connected(
                        session, visit, session.grantedExpirySeconds(commit.limits()), commit.wallMillis()));
    }

    void disconnected(SessionState session, Departure departure) {
        announce(
                session,
                () -> properties("disconnected", session)
                        .userProperty("reason", departure.reason().name())
                        .userProperty("by", departure.byBroker() ? "broker" : "client"));
        publishPresence(session, visit -> Presence.disconnected(session, visit, departure, commit.wallMillis()));
    }

    private void publishPresence(SessionState session, Function<Visit, byte[]> record) {
        if (index.hasPresenceSubscribers()
                && !session.kind.isInternal()
                && session.visit != null
                && commit.rules().managesFleets()) {
            publishing.publishOwn(Presence.BROKER, record.apply(session.visit));
        }
    }

    private Writer properties(String event, SessionState session) {
        Writer properties = new Writer()
                .userProperty("event", event)
                .userProperty("sequence", Long.toString(session.connectNumber));
        Visit visit = session.visit;
        return visit == null || !commit.rules().managesFleets()
                ? properties
                : properties
                        .userProperty("address", visit.address().getHostString())
                        .userProperty("port", Integer.toString(visit.address().getPort()));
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
