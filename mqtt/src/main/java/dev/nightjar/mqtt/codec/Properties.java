package dev.nightjar.mqtt.codec;

import dev.nightjar.api.UserProperty;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Checks a packet's properties where they lie and remembers where each is, until the next packet is read. */
public final class Properties {

    private final int[] valueAt = new int[Property.ID_LIMIT];
    private final Reader list = new Reader();
    private long present;
    private int start;
    private int type;

    /** Reads the length of the list and the list, which packets before MQTT 5 do not have. */
    public Properties read(Reader in, int packetType, Version version) {
        int length = version == Version.V5 ? in.varint() : 0;
        start = in.skip(length);
        present = 0;
        if (length > 0) {
            scan(in.data(), start, start + length, packetType);
        }
        return this;
    }

    /** Like {@link #read}, where the list may be left out at the end of the packet. */
    public Properties readLast(Reader in, int packetType, Version version) {
        present = 0;
        if (in.hasMore()) {
            read(in, packetType, version);
            in.expectEnd();
        }
        return this;
    }

    /** Reads a list without its length. */
    Properties scan(byte[] data, int from, int to, int packetType) {
        list.over(data, from, to);
        start = from;
        type = packetType;
        present = 0;
        while (list.hasMore()) {
            Property property = Property.of(list.u8(), packetType);
            if (has(property)
                    && property != Property.USER_PROPERTY
                    && !(property == Property.SUBSCRIPTION_IDENTIFIER && packetType == PacketType.PUBLISH)) {
                throw ProtocolViolation.protocolError(property.label + " appears twice");
            }
            present |= 1L << property.id;
            valueAt[property.id] = list.position();
            skipValue(property);
        }
        return this;
    }

    List<UserProperty> userProperties() {
        return all(Property.USER_PROPERTY, in -> new UserProperty(in.string("a name"), in.string("a value")));
    }

    /** Returns each value of a property that may be repeated. */
    <T> List<T> all(Property wanted, Function<Reader, T> value) {
        if (!has(wanted)) {
            return List.of();
        }
        var values = new ArrayList<T>();
        for (list.over(list.data(), start, list.end()); list.hasMore(); ) {
            Property property = Property.of(list.u8(), type);
            if (property == wanted) {
                values.add(value.apply(list));
            } else {
                skipValue(property);
            }
        }
        return List.copyOf(values);
    }

    int valueAt(Property property) {
        return valueAt[property.id];
    }

    private void skipValue(Property property) {
        switch (property.kind) {
            case FLAG -> {
                if (list.u8() > 1) {
                    throw ProtocolViolation.protocolError(property.label + " is neither 0 nor 1");
                }
            }
            case U16 -> list.skip(2);
            case U32 -> list.skip(4);
            case VARINT -> list.varint();
            case STRING -> list.skipString(property.label);
            case BINARY -> list.skip(list.u16());
            case TOPIC -> Utf8.checkTopic(list.data(), list.skip(list.u16()), list.position(), property.label);
            case PAIR -> {
                list.skipString(property.label);
                list.skipString(property.label);
            }
        }
    }

    public boolean has(Property property) {
        return (present >> property.id & 1) != 0;
    }

    public long number(Property property, long absent) {
        if (!has(property)) {
            return absent;
        }
        return switch (property.kind) {
            case FLAG -> value(property).u8();
            case U16 -> value(property).u16();
            case U32 -> value(property).u32();
            default -> value(property).varint();
        };
    }

    /** Returns a number for which 0 is a protocol error. */
    public long positive(Property property, long absent) {
        long value = number(property, absent);
        if (value == 0 && has(property)) {
            throw ProtocolViolation.protocolError(property.label + " is 0");
        }
        return value;
    }

    public @Nullable String string(Property property) {
        return has(property) ? value(property).string(property.label) : null;
    }

    public byte @Nullable [] binary(Property property) {
        return has(property) ? value(property).binary() : null;
    }

    private Reader value(Property property) {
        return list.over(list.data(), valueAt[property.id], list.end());
    }

    /** Returns where the list begins. */
    int start() {
        return start;
    }

    /**
     * Moves a two- or four-byte number to the front of the list, and has the list begin behind it. The packet stays valid, so
     * it can be read again.
     */
    void remove(Property property) {
        if (!has(property)) {
            return;
        }
        int size = property.kind == Property.Kind.U16 ? 3 : 5;
        int at = valueAt[property.id] - 1;
        byte[] data = list.data();
        long removed = Bytes.word(data, at);
        System.arraycopy(data, start, data, start + size, at - start);
        for (int i = 0; i < size; i++) {
            data[start++] = (byte) (removed >>> (Byte.SIZE * i));
        }
        present &= ~(1L << property.id);
        for (long rest = present; rest != 0; rest &= rest - 1) {
            int id = Long.numberOfTrailingZeros(rest);
            valueAt[id] += valueAt[id] < at ? size : 0;
        }
    }
}
