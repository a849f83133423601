package dev.nightjar.internal.state;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.nightjar.internal.store.KeySpace;
import dev.nightjar.mqtt.codec.MessageView;
import dev.nightjar.mqtt.codec.Writer;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * A filter over the keys of retained messages. A key is the topic with a zero for each slash; no topic holds a zero,
 * so keys sort level by level and every branch is one range.
 */
final class LevelKeys {
    private static final int FIRST_LEVEL_AT = 1;

    /** The filter, spelled as a key. */
    private final byte[] pattern;
    /** The pattern's length if it has no wildcard. */
    private final int firstWildcardAt;

    private final boolean everything;

    /** Without a filter, topics that begin with {@code $} match too. */
    LevelKeys(@Nullable String filter) {
        everything = filter == null;
        pattern = of(filter == null ? "#" : filter);
        int at = FIRST_LEVEL_AT;
        while (at < pattern.length && pattern[at] != '+' && pattern[at] != '#') {
            at++;
        }
        firstWildcardAt = at;
    }

    static byte[] of(MessageView message) {
        return of(message.topicData(), message.topicAt(), message.topicLength());
    }

    static byte[] of(String topic) {
        byte[] text = topic.getBytes(UTF_8);
        return of(text, 0, text.length);
    }

    private static byte[] of(byte[] text, int at, int length) {
        byte[] key = KeySpace.RETAINED.blankKey(length);
        for (int i = 0; i < length; i++) {
            key[FIRST_LEVEL_AT + i] = text[at + i] == '/' ? 0 : text[at + i];
        }
        return key;
    }

    /** Returns the key of the levels before the first wildcard. */
    byte[] first() {
        return firstWildcardAt == pattern.length
                ? pattern
                : Arrays.copyOf(pattern, Math.max(FIRST_LEVEL_AT, firstWildcardAt - 1));
    }

    /** Returns a key above all that match. */
    byte[] end() {
        if (firstWildcardAt == pattern.length) {
            return extend(pattern, pattern.length, 0);
        }
        return firstWildcardAt == FIRST_LEVEL_AT ? KeySpace.RETAINED.end() : extend(pattern, firstWildcardAt - 1, 1);
    }

    /** Returns null if the key matches, and otherwise a later key before which none does. */
    byte @Nullable [] nextCandidate(byte[] key) {
        if (firstWildcardAt == FIRST_LEVEL_AT && !everything && key[FIRST_LEVEL_AT] == '$') {
            return extend(key, FIRST_LEVEL_AT, '$' + 1); // [MQTT-4.7.2-1]
        }
        int at = FIRST_LEVEL_AT;
        for (int wantedAt = FIRST_LEVEL_AT; wantedAt <= pattern.length; ) {
            if (isAt(wantedAt, '#')) {
                return null;
            }
            if (at > key.length) {
                return extend(key, key.length, 0);
            }
            int end = levelEnd(key, at);
            int wantedEnd = levelEnd(pattern, wantedAt);
            int order = isAt(wantedAt, '+') ? 0 : Arrays.compareUnsigned(key, at, end, pattern, wantedAt, wantedEnd);
            if (order < 0) {
                return new Writer()
                        .bytes(key, 0, at)
                        .bytes(pattern, wantedAt, wantedEnd - wantedAt)
                        .toBytes();
            }
            if (order > 0) {
                return at == FIRST_LEVEL_AT ? end() : extend(key, at - 1, 1);
            }
            at = end + 1;
            wantedAt = wantedEnd + 1;
        }
        return at > key.length ? null : extend(key, at - 1, 1);
    }

    private boolean isAt(int levelAt, char wildcard) {
        return levelAt < pattern.length && pattern[levelAt] == wildcard;
    }

    private static int levelEnd(byte[] key, int at) {
        while (at < key.length && key[at] != 0) {
            at++;
        }
        return at;
    }

    /** With a last byte of 0, returns the first key below a topic level; with 1, a key past everything below it. */
    static byte[] extend(byte[] key, int length, int lastByte) {
        byte[] extended = Arrays.copyOf(key, length + 1);
        extended[length] = (byte) lastByte;
        return extended;
    }
}
