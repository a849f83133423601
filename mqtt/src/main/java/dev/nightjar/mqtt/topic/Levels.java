package dev.nightjar.mqtt.topic;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.nightjar.api.ReasonCode;
import dev.nightjar.mqtt.codec.Bytes;
import dev.nightjar.mqtt.codec.ProtocolViolation;
import dev.nightjar.mqtt.codec.Utf8;
import java.util.Arrays;
import java.util.SplittableRandom;

/** A topic or filter split at its slashes, with a key for each level. Reused from one topic to the next. */
public final class Levels {
    /** The most levels that a topic or filter may have. */
    public static final int LIMIT = 128;

    static final long ANY_LEVEL = '+';
    static final long ANY_REST = '#';

    // Unknown to clients, so that they cannot choose names that collide.
    private static final long SEED = new SplittableRandom().nextLong();
    private static final long GOLDEN_RATIO = 0x9E37_79B9_7F4A_7C15L;

    private final long[] keys = new long[LIMIT];
    private final int[] starts = new int[LIMIT + 1];
    private byte[] data = Bytes.NONE;
    private int count;
    private long changed;

    public static boolean withinLimit(String topicOrFilter) {
        return topicOrFilter.length() < LIMIT
                || topicOrFilter.chars().filter(c -> c == '/').count() < LIMIT;
    }

    static Levels of(String topicOrFilter) {
        var levels = new Levels();
        byte[] text = topicOrFilter.getBytes(UTF_8);
        levels.split(text, 0, text.length);
        return levels;
    }

    public static ProtocolViolation tooDeep() {
        return new ProtocolViolation(ReasonCode.TOPIC_NAME_INVALID, "the topic has more than " + LIMIT + " levels");
    }

    /**
     * Splits text. A level of up to seven bytes is its own key, so that comparing it is one instruction. A longer one
     * has a negative hash.
     *
     * @return whether all of the text is plain, so that it needs no further check
     */
    boolean split(byte[] text, int at, int end) {
        long differing = 0;
        long unusual = 0;
        int level = 0;
        for (; at <= end; level++) {
            if (level == LIMIT) {
                count = 0;
                throw tooDeep();
            }
            int start = at;
            long hash = 0;
            while (true) {
                long word = Bytes.word(text, at);
                int length = Math.min(
                        Long.numberOfTrailingZeros(Bytes.zeroBytes(word ^ ('/' * Bytes.EACH_BYTE))) >> 3, end - at);
                if (length < 8) {
                    unusual |= Utf8.unusualBytes(word) & Bytes.firstBytes(length);
                    word &= Bytes.firstBytes(length);
                    long key = hash == 0 ? word : mix(hash ^ word) | Long.MIN_VALUE;
                    at += length + 1;
                    // This level's bounds, and the text, are still those of the last time.
                    boolean same = key == keys[level]
                            && (key >= 0 || (level < count && hasName(level, text, start, at - 1 - start)));
                    differing |= same ? 0 : 1L << level;
                    keys[level] = key;
                    starts[level] = start;
                    break;
                }
                unusual |= Utf8.unusualBytes(word);
                hash = mix(hash ^ word) | 1;
                at += 8;
            }
        }
        starts[level] = at;
        changed = level == count ? differing : -1;
        data = text;
        count = level;
        return unusual == 0;
    }

    private boolean hasName(int level, byte[] text, int at, int length) {
        return starts[level + 1] - 1 - starts[level] == length && Bytes.same(data, starts[level], text, at, length);
    }

    /** Returns a bit for each level that differs from the previous text's. Levels past 63 share the bits. */
    long changed() {
        return changed;
    }

    static long mix(long value) {
        long mixed = (value ^ SEED) * GOLDEN_RATIO;
        return (mixed ^ mixed >>> 32) * GOLDEN_RATIO;
    }

    int count() {
        return count;
    }

    long key(int level) {
        return keys[level];
    }

    /** Tells whether the topic begins with {@code $}, which a leading wildcard does not match [MQTT-4.7.2-1]. */
    boolean isReserved() {
        return data[starts[0]] == '$';
    }

    /** Returns a level's text if its key does not already say it. */
    byte[] longName(int level) {
        return keys[level] >= 0 ? Bytes.NONE : Arrays.copyOfRange(data, starts[level], starts[level + 1] - 1);
    }

    boolean hasName(int level, byte[] name) {
        return hasName(level, name, 0, name.length);
    }

    /** Tells whether a topic is one of the broker's own. */
    public static boolean isSystem(String topic) {
        return topic.equals("$SYS") || topic.startsWith("$SYS/");
    }
}
