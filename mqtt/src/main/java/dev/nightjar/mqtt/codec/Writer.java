package dev.nightjar.mqtt.codec;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;
import java.util.Collection;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Gathers bytes in MQTT's data types, for control packets and stored records. */
public final class Writer {
    private byte[] data;
    private int size;

    public Writer() {
        this(48);
    }

    public Writer(int expectedBytes) {
        data = new byte[expectedBytes];
    }

    public int size() {
        return size;
    }

    public void clear() {
        truncate(0);
    }

    public void truncate(int newSize) {
        size = newSize;
    }

    /** Adds room for some bytes and returns where in {@link #data()} they go. Call this first: the array may change. */
    public int reserve(int count) {
        if (count > data.length - size) {
            data = Arrays.copyOf(data, Math.max(size + count, 2 * data.length));
        }
        size += count;
        return size - count;
    }

    public byte[] data() {
        return data;
    }

    public Writer u8(int value) {
        int at = reserve(1);
        data[at] = (byte) value;
        return this;
    }

    public Writer flag(boolean value) {
        return u8(value ? 1 : 0);
    }

    public Writer u16(int value) {
        int at = reserve(2);
        Bytes.putU16(data, at, value);
        return this;
    }

    public Writer u32(long value) {
        int at = reserve(4);
        Bytes.putInt(data, at, (int) value);
        return this;
    }

    public Writer i64(long value) {
        int at = reserve(8);
        Bytes.putLong(data, at, value);
        return this;
    }

    public Writer varint(int value) {
        int at = reserve(Bytes.varintSize(value));
        Bytes.putVarint(data, at, value);
        return this;
    }

    public Writer bytes(byte[] source, int from, int length) {
        int at = reserve(length);
        System.arraycopy(source, from, data, at, length);
        return this;
    }

    public Writer bytes(byte[] source) {
        return bytes(source, 0, source.length);
    }

    public Writer bytes(Writer source) {
        return bytes(source.data, 0, source.size);
    }

    public Writer binary(byte[] value) {
        if (value.length > 0xFFFF) {
            throw new IllegalArgumentException("an MQTT field holds at most 65,535 bytes, not " + value.length);
        }
        return u16(value.length).bytes(value);
    }

    public Writer string(String value) {
        return binary(value.getBytes(UTF_8));
    }

    public Writer optionalString(@Nullable String value) {
        return value == null ? flag(false) : flag(true).string(value);
    }

    /** Adds bytes of any length. */
    public Writer block(byte[] value) {
        return u32(value.length).bytes(value);
    }

    /** Adds a count, and has each item written. */
    public <T> Writer list(Collection<T> items, Consumer<T> writeItem) {
        varint(items.size());
        items.forEach(writeItem);
        return this;
    }

    public Writer strings(Map<String, String> values) {
        return list(
                new TreeMap<>(values).entrySet(),
                entry -> string(entry.getKey()).string(entry.getValue()));
    }

    public Writer userProperty(String name, String value) {
        return property(Property.USER_PROPERTY).string(name).string(value);
    }

    /** Begins a property; its value comes next. */
    public Writer property(Property property) {
        return u8(property.id);
    }

    /** Adds a list of properties behind its length. */
    public Writer properties(Writer list) {
        return varint(list.size).bytes(list);
    }

    /** Adds an encoded list of properties, unless the version has none. */
    public Writer properties(byte[] list, Version version) {
        return version == Version.V5 ? varint(list.length).bytes(list) : this;
    }

    public byte[] toBytes() {
        return Arrays.copyOf(data, size);
    }

    /** Returns what was written as the body of a packet. */
    public byte[] toPacket(int firstByte) {
        byte[] packet = new byte[FixedHeader.packetSize(size)];
        packet[0] = (byte) firstByte;
        System.arraycopy(data, 0, packet, Bytes.putVarint(packet, 1, size), size);
        return packet;
    }
}
