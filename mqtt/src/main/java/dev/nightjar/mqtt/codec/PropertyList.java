package dev.nightjar.mqtt.codec;

import dev.nightjar.util.Text;
import java.util.Locale;
import java.util.stream.Stream;

/** One packet's properties, as a person types them. Mistakes throw {@link IllegalArgumentException}. */
public final class PropertyList {
    /** Stands for the will where a packet type is asked for. */
    public static final int WILL = PacketType.WILL;

    private final int packetType;
    private final Writer list = new Writer();

    public PropertyList(int packetType) {
        this.packetType = packetType;
    }

    /** Finds a property by a name such as {@code message-expiry} or {@code message-expiry-interval}. */
    public static Property named(String name) {
        String constant = name.replaceFirst("-(interval|indicator)$", "")
                .replace('-', '_')
                .toUpperCase(Locale.ROOT);
        return Stream.of(Property.values())
                .filter(property -> property.name().equals(constant))
                .findFirst()
                .orElseThrow(() -> new IllegalArgumentException("there is no property " + Text.quote(name)));
    }

    /** Adds a property. A user property takes two values, and any other one. */
    public PropertyList add(Property property, String... values) {
        list.property(property);
        switch (property.kind) {
            case FLAG -> list.u8((int) number(property, values[0], 1));
            case U16 -> list.u16((int) number(property, values[0], 0xFFFF));
            case U32 -> list.u32(number(property, values[0], 0xFFFF_FFFFL));
            case VARINT -> list.varint((int) number(property, values[0], 0xFFF_FFFF));
            case STRING, TOPIC, BINARY, PAIR -> Stream.of(values).forEach(list::string);
        }
        read();
        return this;
    }

    private static long number(Property property, String text, long most) {
        if (!text.matches("\\d{1,10}") || Long.parseLong(text) > most) {
            throw new IllegalArgumentException(property.label + " must be a number from 0 to " + most);
        }
        return Long.parseLong(text);
    }

    public Properties read() {
        try {
            return new Properties().scan(list.data(), 0, list.size(), packetType);
        } catch (ProtocolViolation e) {
            throw new IllegalArgumentException(e.explanation(), e);
        }
    }

    public byte[] toBytes() {
        return list.toBytes();
    }
}
