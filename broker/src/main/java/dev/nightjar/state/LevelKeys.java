package dev.nightjar.state;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.nightjar.store.KeySpace;
import dev.nightjar.wire.Publication;
import dev.nightjar.wire.Writer;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A filter over the keys of retained messages. A key is the topic with a zero for each slash; no topic holds a zero,
 * so keys sort level by level and every branch is one range.
 */
final class LevelKeys {
    private static final int FIRST_LEVEL_AT = 1;

    private final List<byte[]> levels;
    /** The key of the levels before the first wildcard. */
    private final byte[] stem;

    private final int stemLevels;
    private final boolean everything;

    /** Without a filter, topics that begin with {@code $} match too. */
    LevelKeys(@Nullable String filter) {
        everything = filter == null;
        levels = Arrays.stream(Objects.requireNonNullElse(filter, "#").split("/", -1))
                .map(level -> level.getBytes(UTF_8))
                .toList();
        Writer key = KeySpace.RETAINED.key();
        int count = 0;
        for (; count < levels.size() && !is(count, '+') && !is(count, '#'); count++) {
            (count == 0 ? key : key.u8(0)).bytes(levels.get(count));
        }
        stem = key.toBytes();
        stemLevels = count;
    }

    static byte[] of(Publication message) {
        byte[] key = KeySpace.RETAINED
                .key()
                .bytes(message.topicData(), message.topicAt(), message.topicLength())
                .toBytes();
        for (int i = FIRST_LEVEL_AT; i < key.length; i++) {
            key[i] = key[i] == '/' ? 0 : key[i];
        }
        return key;
    }

    static byte[] of(String topic) {
        return KeySpace.RETAINED
                .key()
                .bytes(topic.replace('/', (char) 0).getBytes(UTF_8))
                .toBytes();
    }

    byte[] first() {
        return stem;
    }

    /** Returns a key above all that match. */
    byte[] end() {
        return stemLevels == 0
                ? KeySpace.RETAINED.end()
                : extend(stem, stem.length, stemLevels == levels.size() ? 0 : 1);
    }

    /** Returns null if the key matches, and otherwise a later key before which none does. */
    byte @Nullable [] nextCandidate(byte[] key) {
        if (stemLevels == 0 && !everything && key[FIRST_LEVEL_AT] == '$') {
            return extend(key, FIRST_LEVEL_AT, '$' + 1); // [MQTT-4.7.2-1]
        }
        int at = FIRST_LEVEL_AT;
        for (int level = 0; level < levels.size(); level++) {
            if (is(level, '#')) {
                return null;
            }
            if (at > key.length) {
                return extend(key, key.length, 0);
            }
            int end = at;
            while (end < key.length && key[end] != 0) {
                end++;
            }
            byte[] wanted = levels.get(level);
            int order = is(level, '+') ? 0 : Arrays.compareUnsigned(key, at, end, wanted, 0, wanted.length);
            if (order < 0) {
                return new Writer().bytes(key, 0, at).bytes(wanted).toBytes();
            }
            if (order > 0) {
                return level == 0 ? end() : extend(key, at - 1, 1);
            }
            at = end + 1;
        }
        return at > key.length ? null : extend(key, at - 1, 1);
    }

    private boolean is(int level, char wildcard) {
        return levels.get(level).length == 1 && levels.get(level)[0] == wildcard;
    }

    /** With a last byte of 0, gives the first key below a branch; with 1, a key past the whole branch. */
    private static byte[] extend(byte[] key, int length, int lastByte) {
        byte[] extended = Arrays.copyOf(key, length + 1);
        extended[length] = (byte) lastByte;
        return extended;
    }
}
