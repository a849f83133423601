package dev.nightjar.mqtt.codec;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.nightjar.util.Text;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;

/** The rules for MQTT's strings and topic names, checked on their bytes. */
public final class Utf8 {

    private Utf8() {}

    /** Requires well-formed UTF-8 [MQTT-1.5.4-1] without U+0000 [MQTT-1.5.4-2]. */
    public static void checkString(byte[] data, int at, int end, String what) {
        if (!isPlain(data, at, end)) {
            checkCharacters(data, at, end, what);
        }
    }

    /** Requires a string that is not empty [MQTT-4.7.3-1] and has no wildcard [MQTT-3.3.2-2]. */
    public static void checkTopic(byte[] data, int at, int end, String what) {
        if (at == end) {
            throw ProtocolViolation.protocolError(what + " is empty");
        }
        if (!isPlain(data, at, end)) {
            checkCharacters(data, at, end, what);
            for (int i = at; i < end; i++) {
                if (data[i] == '+' || data[i] == '#') {
                    throw ProtocolViolation.protocolError(
                            what + " " + Text.quote(new String(data, at, end - at, UTF_8)) + " has a wildcard");
                }
            }
        }
    }

    /** Clears most strings eight bytes at a time. Without this, messages with request properties are 11% slower. */
    private static boolean isPlain(byte[] data, int at, int end) {
        long unusual = 0;
        for (; end - at >= 8; at += 8) {
            unusual |= unusualBytes(Bytes.word(data, at));
        }
        return (unusual | (unusualBytes(Bytes.word(data, at)) & Bytes.firstBytes(end - at))) == 0;
    }

    /** Marks the bytes of a word that need a closer look: zeros, wildcards and all beyond ASCII. */
    public static long unusualBytes(long word) {
        // '#' and '+' differ in one bit, so one comparison finds both.
        long wildcards = Bytes.zeroBytes((word | (0x08 * Bytes.EACH_BYTE)) ^ ('+' * Bytes.EACH_BYTE));
        return wildcards | Bytes.zeroBytes(word) | (word & Bytes.HIGH_BITS);
    }

    private static void checkCharacters(byte[] data, int at, int end, String what) {
        ByteBuf text = Unpooled.wrappedBuffer(data);
        if (text.indexOf(at, end, (byte) 0) >= 0) {
            throw ProtocolViolation.malformed(what + " contains U+0000");
        }
        if (!ByteBufUtil.isText(text, at, end - at, UTF_8)) {
            throw ProtocolViolation.malformed(what + " is not valid UTF-8");
        }
    }
}
