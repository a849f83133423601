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

/** Tells the feeds that ask for it when a client connects or disconnects, in the same commit as the event itself. */
final class ClientEvents {
    private ClientEvents() {}

    /** Tells whether a session's end will be announced, so that a crash must not forget it. */
    static boolean concern(SessionState session) {
        return !session.own && !session.step.eventFeeds.isEmpty();
    }

    static void connected(SessionState session) {
        announce(session, () -> properties("connected", session));
    }

    static void disconnected(SessionState session, Departure departure) {
        announce(
                session,
                () -> properties("disconnected", session)
                        .userProperty("reason", departure.reason().name())
                        .userProperty("by", departure.byBroker() ? "broker" : "client"));
    }

    private static Writer properties(String event, SessionState session) {
        return new Writer().userProperty("event", event).userProperty("sequence", Long.toString(session.visitNumber));
    }

    private static void announce(SessionState session, Supplier<Writer> properties) {
        for (SessionState feed : session.own ? List.<SessionState>of() : session.step.eventFeeds) {
            if (feed.isOutOfRoom()) {
                session.step.discard(feed.id, Discard.SHED, 1);
            } else {
                MessageView event = MessageView.of(
                        Feed.CLIENT_EVENTS, 1, false, properties.get().toBytes(), Bytes.NONE);
                feed.take(MessageRange.of(event), DeliveryOptions.UNCHANGED, Sharing.NONE, Publisher.of(session));
            }
        }
    }
}
