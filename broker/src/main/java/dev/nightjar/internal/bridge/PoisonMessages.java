package dev.nightjar.internal.bridge;

import dev.nightjar.mqtt.codec.MessageView;
import java.util.HashMap;
import java.util.Map;

/**
 * Finds the messages at which a remote broker disconnects, which before MQTT 5 is its only way to refuse one. After it has ended a
 * connection with messages unanswered, the bridge first checks that the link works, and then sends one message alone.
 */
final class PoisonMessages {
    private static final int DISCONNECTS_AS_PROOF = 2;
    private static final int MOST_KINDS = 10_000;

    /** A broker that has disconnected at this many messages in a row takes none, so there is no hurry to reconnect. */
    private static final int MOST_QUICK_RETRIES = 128;

    /** What a remote broker may judge a message by, besides its size. */
    private record Kind(String topic, int qos, boolean retain) {
        static Kind of(MessageView message) {
            return new Kind(message.topic(), message.qos(), message.retain());
        }
    }

    private final Map<Kind, Integer> smallestRefused = new HashMap<>();
    private int disconnectsInARow;
    private boolean hasNewDisconnect;
    private long suspect = -1;
    private int disconnectsAtSuspect;

    /** Tells whether the last message that was sent ended in a disconnection. */
    boolean isSearching() {
        return disconnectsInARow > 0;
    }

    /** Tells, once, whether the last connection ended at a message, so that the bridge should reconnect at once. */
    boolean takeQuickRetry() {
        boolean quick = hasNewDisconnect && disconnectsInARow <= MOST_QUICK_RETRIES;
        hasNewDisconnect = false;
        return quick;
    }

    /** Takes the queue position of the message that was sent alone before the disconnection, or -1. */
    void onDisconnected(long position) {
        disconnectsInARow++;
        hasNewDisconnect = true;
        if (position >= 0) {
            disconnectsAtSuspect = position == suspect ? disconnectsAtSuspect + 1 : 1;
            suspect = position;
        }
    }

    /** Called when the remote broker has answered a message. */
    void onAnswered() {
        disconnectsInARow = 0;
    }

    /** Tells whether the remote broker keeps disconnecting at this message, or did so at one like it that was no larger. */
    boolean isPoison(MessageView message, long position) {
        boolean proven = position == suspect && disconnectsAtSuspect >= DISCONNECTS_AS_PROOF;
        if (proven && smallestRefused.size() < MOST_KINDS) {
            smallestRefused.merge(Kind.of(message), message.payloadLength(), Math::min);
        }
        return proven
                || (!smallestRefused.isEmpty()
                        && message.payloadLength()
                                >= smallestRefused.getOrDefault(Kind.of(message), Integer.MAX_VALUE));
    }

    /** Lets every kind of message be tried again, and tells whether any had been refused. */
    boolean forgetKinds() {
        boolean any = !smallestRefused.isEmpty();
        smallestRefused.clear();
        return any;
    }
}
