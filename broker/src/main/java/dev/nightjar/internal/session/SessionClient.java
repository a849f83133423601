package dev.nightjar.internal.session;

import dev.nightjar.internal.delivery.MessageReceiver;
import dev.nightjar.internal.loop.Ending;

/** What a {@code Session} needs from its user, besides taking messages. It is called on the session's event loop. */
public interface SessionClient extends MessageReceiver {
    /** The packets and bytes that a client's socket has carried. */
    record Traffic(long receivedPackets, long receivedBytes, long sentPackets, long sentBytes) {
        public static final Traffic NONE = new Traffic(0, 0, 0, 0);
    }

    /** Called when the session has been opened, before anything is sent from it. */
    default void onAccepted(boolean resumed) {}

    /** Tells whether the will is still to be published, given why the connection ends. */
    default boolean keepsWill(Ending why) {
        return true;
    }

    default Traffic traffic() {
        return Traffic.NONE;
    }
}
