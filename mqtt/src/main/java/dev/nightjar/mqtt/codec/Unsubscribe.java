package dev.nightjar.mqtt.codec;

import java.util.ArrayList;
import java.util.List;

/** An UNSUBSCRIBE packet. */
public record Unsubscribe(int packetId, List<String> filters) {
    public static Unsubscribe read(Reader in, Properties properties, Version version, long mostFilters) {
        int packetId = in.packetId();
        properties.read(in, PacketType.UNSUBSCRIBE, version);
        if (!in.hasMore()) {
            throw ProtocolViolation.protocolError("UNSUBSCRIBE has no topic filter"); // [MQTT-3.10.3-2]
        }
        var filters = new ArrayList<String>();
        while (in.hasMore()) {
            Subscription.checkCount(filters.size(), mostFilters);
            filters.add(Subscription.readFilter(in));
        }
        return new Unsubscribe(packetId, filters);
    }

    public static byte[] toPacket(int packetId, String filter, Version version) {
        return new Writer()
                .u16(packetId)
                .properties(Bytes.NONE, version)
                .string(filter)
                .toPacket(PacketType.firstByte(PacketType.UNSUBSCRIBE));
    }
}
