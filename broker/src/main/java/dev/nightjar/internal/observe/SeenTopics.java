package dev.nightjar.internal.observe;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.nightjar.admin.TopicLevel;
import dev.nightjar.internal.time.BrokerTime;
import dev.nightjar.mqtt.codec.Bytes;
import dev.nightjar.mqtt.codec.MessageView;
import dev.nightjar.mqtt.codec.Messages;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** The latest message and the rate of topics that were published to since watching began. When full, it forgets some. */
public final class SeenTopics {

    private static final double DECAY_MILLIS = 5000;
    private static final int ENTRY_BYTES = 200;

    /** Stands for the slash, so that a branch's topics sort together, as they do in the store. */
    private static final char LEVEL = 0;

    private record Seen(byte[] record, int payloadBytes, BrokerTime at, double weight) {
        double weightAt(long millis) {
            return weight * Math.exp(Math.min(0, at.millis() - millis) / DECAY_MILLIS);
        }

        long heapBytes() {
            return ENTRY_BYTES + 2L * record.length;
        }
    }

    private final ConcurrentSkipListMap<byte[], Seen> byTopic = new ConcurrentSkipListMap<>(Arrays::compareUnsigned);
    private final AtomicLong heapBytes = new AtomicLong();
    private final long limitBytes;
    private final int previewBytes;
    private final long sinceMillis;
    private volatile long thinnedAtMillis;

    public SeenTopics(long limitBytes, int previewBytes, long nowMillis) {
        this.previewBytes = previewBytes;
        this.limitBytes = limitBytes;
        sinceMillis = nowMillis;
    }

    /** Notes a message that stands for so many. */
    void add(MessageView message, int weight, BrokerTime now) {
        long nowMillis = now.millis();
        byte[] key = key(message.topic());
        Seen old = byTopic.get(key);
        var seen = new Seen(
                message.recordWithin(previewBytes),
                message.payloadLength(),
                now,
                weight + (old == null ? 0 : old.weightAt(nowMillis)));
        heapBytes.addAndGet(seen.heapBytes());
        release(byTopic.put(key, seen));
        while (heapBytes.get() > limitBytes && !byTopic.isEmpty()) {
            byte[] neighbour = byTopic.higherKey(key);
            release(byTopic.remove(
                    neighbour != null ? neighbour : Objects.requireNonNullElse(byTopic.lowerKey(key), key)));
            thinnedAtMillis = nowMillis;
        }
        if (weight > 1) {
            thinnedAtMillis = nowMillis;
        }
    }

    private void release(@Nullable Seen gone) {
        heapBytes.addAndGet(gone == null ? 0 : -gone.heapBytes());
    }

    /** Tells whether messages or topics have lately been skipped. */
    public boolean isSample(long nowMillis) {
        return nowMillis - thinnedAtMillis < DECAY_MILLIS;
    }

    /** Lists the names below a prefix, which is empty or ends with a slash. */
    public List<TopicLevel> levels(String prefix, String from, int most, long nowMillis) {
        byte[] stem = key(prefix);
        var levels = new ArrayList<TopicLevel>();
        byte[] next = byTopic.ceilingKey(key(prefix + from));
        while (levels.size() < most
                && next != null
                && next.length >= stem.length
                && Bytes.same(stem, 0, next, 0, stem.length)) {
            String rest = new String(next, stem.length, next.length - stem.length, UTF_8);
            String name = rest.substring(0, (rest + LEVEL).indexOf(LEVEL));
            byte[] end = key(prefix + name + (char) (LEVEL + 1));
            levels.add(level(name, key(prefix + name), end, nowMillis));
            next = byTopic.ceilingKey(end);
        }
        return levels;
    }

    private TopicLevel level(String name, byte[] key, byte[] end, long nowMillis) {
        double weight = byTopic.subMap(key, end).values().stream()
                .mapToDouble(seen -> seen.weightAt(nowMillis))
                .sum();
        double watchedSeconds =
                DECAY_MILLIS / 1000 * -Math.expm1(-Math.max(1000, nowMillis - sinceMillis) / DECAY_MILLIS);
        Seen own = byTopic.get(key);
        return new TopicLevel(
                name,
                !byTopic.subMap(key, false, end, false).isEmpty(),
                false,
                own == null ? null : Messages.from(MessageView.of(own.record), own.at.millis()),
                own == null ? 0 : own.payloadBytes,
                own == null ? 0 : own.at.wallMillis(),
                weight / watchedSeconds);
    }

    private static byte[] key(String topic) {
        return topic.replace('/', LEVEL).getBytes(UTF_8);
    }
}
