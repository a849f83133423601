package dev.nightjar.wire;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;

/** The rules for MQTT's strings and topic names, checked on their bytes. */
public final class Text {
    private static final int QUOTED_CHARACTERS = 200;

    private Text() {}

    /** Requires well-formed UTF-8 [MQTT-1.5.4-1] without U+0000 [MQTT-1.5.4-2]. */
    public static void checkString(byte[] data, int at, int end, String what) {
        check(data, at, end, what, 0);
    }

    /** Requires a string that is not empty [MQTT-4.7.3-1] and has no wildcard [MQTT-3.3.2-2]. */
    public static void checkTopic(byte[] data, int at, int end, String what) {
        if (at == end) {
            throw Violation.protocolError(what + " is empty");
        }
        check(data, at, end, what, -1);
    }

    private static void check(byte[] data, int at, int end, String what, long wildcardMask) {
        long seen = 0;
        long nulls = 0;
        long wildcards = 0;
        for (int i = at; i < end; i += 8) {
            long word = Bytes.word(data, i, end);
            seen |= word;
            nulls |= Bytes.zeroBytes(word) & (end - i < 8 ? Bytes.firstBytes(end - i) : -1);
            // '#' and '+' differ in one bit, so one comparison finds both.
            wildcards |= Bytes.zeroBytes((word | 0x08 * Bytes.EACH_BYTE) ^ ('+' * Bytes.EACH_BYTE));
        }
        if ((nulls | (wildcards & wildcardMask) | (seen & Bytes.HIGH_BITS)) == 0) {
            return;
        }
        if (nulls != 0) {
            throw Violation.malformed(what + " contains U+0000");
        }
        if (!ByteBufUtil.isText(Unpooled.wrappedBuffer(data), at, end - at, UTF_8)) {
            throw Violation.malformed(what + " is not valid UTF-8");
        }
        if ((wildcards & wildcardMask) != 0) {
            throw Violation.protocolError(
                    what + " " + quote(new String(data, at, end - at, UTF_8)) + " has a wildcard");
        }
    }

    /** Makes a client's text safe for a log line or a reason string: quoted, escaped and short. */
    public static String quote(String text) {
        var quoted = new StringBuilder("\"");
        text.codePoints().limit(QUOTED_CHARACTERS).forEach(character -> {
            switch (Character.getType(character)) {
                case Character.CONTROL,
                        Character.FORMAT,
                        Character.LINE_SEPARATOR,
                        Character.PARAGRAPH_SEPARATOR,
                        Character.SURROGATE,
                        Character.UNASSIGNED -> quoted.append("\\u%04X".formatted(character));
                default ->
                    quoted.append(character == '"' || character == '\\' ? "\\" : "")
                            .appendCodePoint(character);
            }
        });
        return quoted.append(text.codePointCount(0, text.length()) > QUOTED_CHARACTERS ? "...\"" : "\"")
                .toString();
    }
}
