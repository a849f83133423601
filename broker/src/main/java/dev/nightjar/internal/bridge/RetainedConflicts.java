package dev.nightjar.internal.bridge;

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

    /** An incoming value. What lies in the queue before its position is older. */
    private static final class Received {
        final long checksum;
        long position = Long.MAX_VALUE;

        Received(long checksum) {
            this.checksum = checksum;
        }
    }

    private final BridgeLink link;
    private final Map<String, Sent> sent = new HashMap<>();
    private final Map<String, Received> received = new LinkedHashMap<>();
    private final Set<String> toRepeat = new LinkedHashSet<>();

    /** Until the answer to this ping, more values were sent than are remembered. */
    private long overflowPing = -1;

    private long nextPing;
    private boolean pinging;
    private boolean remoteCaughtUp;
    private long repeatFromMillis = Long.MIN_VALUE;

    RetainedConflicts(BridgeLink link) {
        this.link = link;
    }

    void onSent(MessageView value, long position) {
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

    /** Called with an incoming value that is on its way to the commit log. */
    void onReceived(MessageView value) {
        forgetReceived();
        String topic = value.topic();
        var entry = new Received(value.payloadChecksum());
        Sent own = sent.get(topic);
        received.remove(topic);
        if (received.size() < MOST_TOPICS) {
            received.put(topic, entry);
            link.afterCommits(() -> entry.position = link.outbox().queuedUpTo());
        }
        if (!received.containsKey(topic) || (own == null ? overflowPing >= 0 : own.checksum != entry.checksum)) {
            repeat(topic);
        }
    }

    private void forgetReceived() {
        for (Iterator<Received> oldest = received.values().iterator();
                oldest.hasNext() && oldest.next().position <= link.outbox().sentUpTo(); ) {
            oldest.remove();
        }
    }

    /** Called when the remote broker has sent its backlog. From now on, what comes after a ping's answer is newer than the ping. */
    void onRemoteCaughtUp() {
        remoteCaughtUp = true;
        confirmSent();
    }

    private void confirmSent() {
        if (remoteCaughtUp && !pinging && !sent.isEmpty()) {
            pinging = true;
            long ping = nextPing++;
            link.protocol().ping(() -> {
                pinging = false;
                if (!link.hasWaitingPackets()) {
                    sent.values().removeIf(value -> value.ping <= ping);
                    overflowPing = overflowPing <= ping ? -1 : overflowPing;
                }
                confirmSent();
            });
        }
    }

    private void repeat(String topic) {
        if (toRepeat.isEmpty()) {
            long now = link.steadyMillis();
            link.schedule("repeat", Math.max(now, repeatFromMillis) - now, () -> {
                repeatFromMillis = link.steadyMillis() + REPEAT_INTERVAL_MILLIS;
                List<String> topics = List.copyOf(toRepeat);
                toRepeat.clear();
                link.afterCommits(() -> topics.forEach(link::sendRetainedValue));
            });
        }
        toRepeat.add(topic);
    }
}
