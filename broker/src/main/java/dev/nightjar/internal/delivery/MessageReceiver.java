package dev.nightjar.internal.delivery;

import dev.nightjar.mqtt.codec.DeliveryOptions;
import dev.nightjar.mqtt.codec.MessageView;

/** Takes the messages of a session for its client. It is called on the session's event loop. */
public interface MessageReceiver {
    /** What became of a message that was offered. */
    enum Result {
        SENT,
        /** It exceeds the client's Maximum Packet Size. */
        TOO_LARGE,
        /** It has no topic at the client, as when no rule of a bridge covers it. */
        UNMAPPED,
        /** The receiver has had the state machine move it from the queue to the dead letters. */
        DEAD_LETTERED
    }

    /** Tells whether it can take another message. When it can again, it must mark its connection as busy. */
    boolean hasRoom();

    /**
     * Sends a message, which is valid only during the call. It must not call back into the session.
     *
     * @param packetId 0 at QoS 0
     * @param position the message's place in the session's queue, or {@link InFlight#NOT_QUEUED}
     */
    Result send(MessageView message, DeliveryOptions options, int qos, int packetId, boolean duplicate, long position);

    /** Returns the highest QoS that the client takes. */
    default int maximumQos() {
        return 2;
    }

    /** Returns how much the client has been sent, which shows whether a slow one makes progress. */
    long sentBytes();
}
