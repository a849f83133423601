package dev.nightjar.internal.session;

import dev.nightjar.mqtt.codec.MessageView;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Notices when two retained values of one topic pass each other on a bridge, which would leave each side with the other's. The
 * value that this side ends up with is then sent once more, so that both have the same.
 */
final class RetainedConflicts {
    private static final int MOST_TOPICS = 20_000;

    /** In a ring of bridges one repeat can cause another, so they are spaced. */
    private static final long REPEAT_INTERVAL_MILLIS = 1000;

    /** A value that was sent before the ping with this number. */
    private record Sent(long checksum, long ping) {}

    /** A value that came. What lies in the queue before its position is older. */
    private static final class Received {
        final long checksum;
        long position = Long.MAX_VALUE;

        Received(long checksum) {
            this.checksum = checksum;
        }
    }

    private final Connection connection;
    private final BridgeDuties duties;
    private final Map<String, Sent> sent = new HashMap<>();
    private final Map<String, Received> received = new LinkedHashMap<>();
    private final Set<String> toRepeat = new LinkedHashSet<>();

    /** Until the answer to this ping, more values were sent than are remembered. */
    private long overflowPing = -1;

    private long nextPing;
    private boolean pinging;
    private boolean otherSideCaughtUp;
    private long repeatFromMillis = Long.MIN_VALUE;

    RetainedConflicts(Connection connection, BridgeDuties duties) {
        this.connection = connection;
        this.duties = duties;
    }

    void sent(MessageView value, long position) {
        forgetReceived();
        String topic = value.topic();
        long checksum = value.payloadChecksum();
        Received newer = received.get(topic);
        if (newer != null && position < newer.position && newer.checksum != checksum) {
            repeat(topic);
        }
        if (sent.size() < MOST_TOPICS || sent.containsKey(topic)) {
            sent.put(topic, new Sent(checksum, nextPing));
        } else {
            overflowPing = nextPing;
        }
        confirmSent();
    }

    /** Hears of a value that is on its way to the commit log. */
    void received(MessageView value) {
        forgetReceived();
        String topic = value.topic();
        var entry = new Received(value.payloadChecksum());
        Sent own = sent.get(topic);
        received.remove(topic);
        if (received.size() < MOST_TOPICS) {
            received.put(topic, entry);
            connection.replies.afterAnswers(
                    () -> entry.position = duties.outbox().queuedUpTo());
        }
        if (!received.containsKey(topic) || (own == null ? overflowPing >= 0 : own.checksum != entry.checksum)) {
            repeat(topic);
        }
    }

    private void forgetReceived() {
        for (Iterator<Received> oldest = received.values().iterator();
                oldest.hasNext() && oldest.next().position <= duties.outbox().sentUpTo(); ) {
            oldest.remove();
        }
    }

    /** Hears that the other broker has sent its backlog. From now on, what comes after a ping's answer is newer than the ping. */
    void otherSideCaughtUp() {
        otherSideCaughtUp = true;
        confirmSent();
    }

    private void confirmSent() {
        if (otherSideCaughtUp && !pinging && !sent.isEmpty()) {
            pinging = true;
            long ping = nextPing++;
            duties.roundTrips.ping(() -> {
                pinging = false;
                if (!connection.input.hasWaitingPackets()) {
                    sent.values().removeIf(value -> value.ping <= ping);
                    overflowPing = overflowPing <= ping ? -1 : overflowPing;
                }
                confirmSent();
            });
        }
    }

    private void repeat(String topic) {
        if (toRepeat.isEmpty()) {
            long now = connection.loop.steadyMillis;
            duties.after("repeat", Math.max(now, repeatFromMillis) - now, () -> {
                repeatFromMillis = connection.loop.steadyMillis + REPEAT_INTERVAL_MILLIS;
                List<String> topics = List.copyOf(toRepeat);
                toRepeat.clear();
                connection.replies.afterAnswers(() -> topics.forEach(duties::sendRetainedValue));
            });
        }
        toRepeat.add(topic);
    }
}
