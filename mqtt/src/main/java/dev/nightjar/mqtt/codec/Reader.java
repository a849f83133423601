package dev.nightjar.mqtt.codec;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A position in a range of bytes. Reading past the end is a malformed packet. */
public final class Reader {
    private byte[] data = Bytes.NONE;
    private int at;
    private int end;

    public static Reader of(byte[] data) {
        return new Reader().over(data, 0, data.length);
    }

    /** Points this reader at another range. */
    public Reader over(byte[] data, int at, int end) {
        this.data = data;
        this.at = at;
        this.end = end;
        return this;
    }

    public byte[] data() {
        return data;
    }

    public int position() {
        return at;
    }

    public int end() {
        return end;
    }

    public boolean hasMore() {
        return at < end;
    }

    public void expectEnd() {
        if (at != end) {
            throw ProtocolViolation.malformed((end - at) + " bytes follow the end of the packet");
        }
    }

    /** Skips some bytes and returns where they begin. */
    public int skip(int count) {
        int start = at;
        if (count > end - start) {
            throw ProtocolViolation.malformed("a field runs past the end of the packet");
        }
        at = start + count;
        return start;
    }

    public int u8() {
        return data[skip(1)] & 0xFF;
    }

    public boolean flag() {
        return u8() != 0;
    }

    public int u16() {
        return Bytes.getU16(data, skip(2));
    }

    public long u32() {
        return Bytes.getInt(data, skip(4)) & 0xFFFF_FFFFL;
    }

    public long i64() {
        return Bytes.getLong(data, skip(8));
    }

    public int varint() {
        int first = u8();
        return first < 0x80 ? first : longerVarint(first & 0x7F);
    }

    private int longerVarint(int value) {
        for (int shift = 7; shift <= 21; shift += 7) {
            int next = u8();
            if (next == 0) {
                throw ProtocolViolation.malformed(
                        "a variable byte integer is not in its shortest form"); // [MQTT-1.5.5-1]
            }
            value |= (next & 0x7F) << shift;
            if (next < 0x80) {
                return value;
            }
        }
        throw ProtocolViolation.malformed("a variable byte integer is longer than four bytes");
    }

    public int packetId() {
        int id = u16();
        if (id == 0) {
            throw ProtocolViolation.protocolError("the packet identifier is 0"); // [MQTT-2.2.1-3]
        }
        return id;
    }

    public byte[] bytes(int count) {
        int start = skip(count);
        return Arrays.copyOfRange(data, start, at);
    }

    public byte[] binary() {
        return bytes(u16());
    }

    public byte[] rest() {
        return bytes(end - at);
    }

    /** Checks a string, skips it and returns where its text begins. */
    public int skipString(String what) {
        int start = skip(u16());
        Utf8.checkString(data, start, at, what);
        return start;
    }

    public String string(String what) {
        int start = skipString(what);
        return new String(data, start, at - start, UTF_8);
    }

    /** Reads what Nightjar wrote itself, unchecked: a store or a replica must not fail on what an earlier version accepted. */
    public String text() {
        return new String(binary(), UTF_8);
    }

    public @Nullable String optionalText() {
        return flag() ? text() : null;
    }

    public Map<String, String> strings() {
        var values = new HashMap<String, String>();
        for (int count = varint(); count > 0; count--) {
            values.put(string("a name"), string("a value"));
        }
        return Map.copyOf(values);
    }

    public byte[] block() {
        return bytes((int) u32());
    }

    public <T> List<T> list(Supplier<T> readItem) {
        var items = new ArrayList<T>();
        for (int count = varint(); count > 0; count--) {
            items.add(readItem.get());
        }
        return items;
    }
}
