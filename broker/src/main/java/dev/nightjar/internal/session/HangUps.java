package dev.nightjar.internal.session;

import dev.nightjar.mqtt.codec.MessageView;
import java.util.HashMap;
import java.util.Map;

/**
 * Finds the messages at which another broker hangs up, which before MQTT 5 is its only way to refuse one. After a connection
 * that it ended with messages unanswered, the bridge is careful: it makes sure that the link works, and sends only one.
 */
final class HangUps {
    private static final int HANG_UPS_BEFORE_SETTING_ASIDE = 2;
    private static final int MOST_KINDS = 10_000;

    /** A broker that has hung up at this many messages in a row takes none, so there is no hurry. */
    private static final int MOST_QUICK_RETRIES = 128;

    /** What another broker may judge a message by, besides its size. */
    private record Kind(String topic, int qos, boolean retain) {
        static Kind of(MessageView message) {
            return new Kind(message.topic(), message.qos(), message.retain());
        }
    }

    private final Map<Kind, Integer> smallestRefused = new HashMap<>();
    private int inARow;
    private boolean isNew;
    private long suspect = -1;
    private int hangUpsAtSuspect;

    boolean areRecent() {
        return inARow > 0;
    }

    /** Tells, once, whether the last connection ended in a hang-up that is worth following up at once. */
    boolean takeQuickRetry() {
        boolean deserved = isNew && inARow <= MOST_QUICK_RETRIES;
        isNew = false;
        return deserved;
    }

    /** Hears of a hang-up, and of the position of the message that was sent alone before it, or -1. */
    void add(long position) {
        inARow++;
        isNew = true;
        if (position >= 0) {
            hangUpsAtSuspect = position == suspect ? hangUpsAtSuspect + 1 : 1;
            suspect = position;
        }
    }

    /** Hears that the other broker has answered a message. */
    void answered() {
        inARow = 0;
    }

    /** Tells whether the other broker keeps hanging up at this message. If so, it is expected to refuse the like of it. */
    boolean areCausedBy(MessageView message, long position) {
        boolean caused = position == suspect && hangUpsAtSuspect >= HANG_UPS_BEFORE_SETTING_ASIDE;
        if (caused && smallestRefused.size() < MOST_KINDS) {
            smallestRefused.merge(Kind.of(message), message.payloadLength(), Math::min);
        }
        return caused;
    }

    /** Tells whether a message is like one that was refused, so that sending it would only cost more connections. */
    boolean areExpectedAt(MessageView message) {
        return !smallestRefused.isEmpty()
                && message.payloadLength() >= smallestRefused.getOrDefault(Kind.of(message), Integer.MAX_VALUE);
    }

    /** Lets every kind of message be tried again, and tells whether any had been refused. */
    boolean forgetKinds() {
        boolean any = !smallestRefused.isEmpty();
        smallestRefused.clear();
        return any;
    }
}
