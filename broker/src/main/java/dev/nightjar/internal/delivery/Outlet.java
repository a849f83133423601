package dev.nightjar.internal.delivery;

import dev.nightjar.api.Discard;
import dev.nightjar.mqtt.codec.DeliveryOptions;
import dev.nightjar.mqtt.codec.MessageView;
import dev.nightjar.mqtt.topic.Topic;
import org.jspecify.annotations.Nullable;

/** Where the backlog and the queue cursor send their messages when it is their turn. */
interface Outlet {
    /** What became of an attempt to send. */
    enum Attempt {
        NO_ROOM(null),
        AWAITING_ACK(null),
        SENT_AT_QOS_0(null),
        DEAD_LETTERED(null),
        DENIED(Discard.NOT_AUTHORIZED),
        TOO_LARGE(Discard.TOO_LARGE);

        private final @Nullable Discard cause;

        Attempt(@Nullable Discard cause) {
            this.cause = cause;
        }

        /** Returns why the client cannot have the message, if it cannot. */
        @Nullable
        Discard withheldBecause() {
            return cause;
        }
    }

    /** Sends one message. The position is its place in the session's queue, or {@link InFlight#NOT_QUEUED}. */
    Attempt send(
            MessageView message,
            @Nullable Topic topic,
            DeliveryOptions options,
            int qos,
            long position,
            boolean duplicate);

    /** Sends or discards a message that is in no queue. Returns false if there is no room for it yet. */
    boolean sendOrDiscard(MessageView message, @Nullable Topic topic, DeliveryOptions options, int qos);

    boolean hasRoom();
}
