package dev.nightjar.wire;

/**
 * Writes a message as the PUBLISH for one subscriber. Only the head differs between subscribers; the tail, from the
 * forwarded properties or the payload to the end, is the message's own bytes.
 */
public final class PublishEncoder {
    private PublishEncoder() {}

    /** Returns the packet's Remaining Length. */
    public static int bodySize(Publication message, Grant grant, int qos, Version version) {
        int size = (qos == 0 ? 2 : 4) + message.topicLength + message.payloadLength();
        if (version != Version.V5) {
            return size;
        }
        int properties = propertiesSize(message, grant);
        return size + Bytes.varintSize(properties) + properties;
    }

    /** Returns where in {@link Publication#data()} the tail begins. */
    public static int tailAt(Publication message, Version version) {
        return version == Version.V5 ? message.propertiesAt : message.payloadAt;
    }

    public static int firstByte(Publication message, Grant grant, int qos, boolean duplicate) {
        int retain = message.retain && grant.keepsRetain() ? 1 : 0;
        return PacketType.PUBLISH << 4 | (duplicate ? 8 : 0) | qos << 1 | retain;
    }

    /** Writes the topic and, unless it is 0, the packet id. */
    public static int putAddress(byte[] out, int at, Publication message, int packetId) {
        at = Bytes.putU16(out, at, message.topicLength);
        at = Bytes.put(out, at, message.topicData, message.topicAt, message.topicLength);
        return packetId == 0 ? at : Bytes.putU16(out, at, packetId);
    }

    /** Writes the length of all properties, and those that the broker adds. */
    public static int putOwnProperties(byte[] out, int at, Publication message, Grant grant, long nowMillis) {
        at = Bytes.putVarint(out, at, propertiesSize(message, grant));
        if (message.expiresAt != Publication.NEVER) {
            out[at] = (byte) Property.MESSAGE_EXPIRY.id;
            at = Bytes.putInt(out, at + 1, (int) message.secondsLeft(nowMillis));
        }
        return grant.identifiersSize() == 0 ? at : grant.putIdentifiers(out, at);
    }

    private static int propertiesSize(Publication message, Grant grant) {
        int expiry = message.expiresAt == Publication.NEVER ? 0 : 5;
        return message.payloadAt - message.propertiesAt + expiry + grant.identifiersSize();
    }
}
