package dev.nightjar.mqtt.codec;

import java.util.ArrayList;
import java.util.List;

/** A SUBSCRIBE packet. */
public record Subscribe(int packetId, List<Subscription> subscriptions) {
    private static final int NO_LOCAL = 0x04;
    private static final int RETAIN_AS_PUBLISHED = 0x08;

    /** Reads the packet. A bridge gets No Local and Retain As Published, which it cannot ask for before MQTT 5. */
    public static Subscribe read(Reader in, Properties properties, Version version, boolean bridge, long mostFilters) {
        int packetId = in.packetId();
        int identifier =
                (int) properties.read(in, PacketType.SUBSCRIBE, version).positive(Property.SUBSCRIPTION_IDENTIFIER, 0);
        if (!in.hasMore()) {
            throw ProtocolViolation.protocolError("SUBSCRIBE has no topic filter"); // [MQTT-3.8.3-2]
        }
        var subscriptions = new ArrayList<Subscription>();
        while (in.hasMore()) {
            Subscription.checkCount(subscriptions.size(), mostFilters);
            String filter = Subscription.readFilter(in);
            int options = checked(in.u8(), filter, version) | (bridge ? NO_LOCAL | RETAIN_AS_PUBLISHED : 0);
            var delivery = DeliveryOptions.of(options & 3, (options & RETAIN_AS_PUBLISHED) != 0, identifier);
            subscriptions.add(
                    new Subscription(filter, (options & NO_LOCAL) != 0, delivery, RetainHandling.of(options >> 4)));
        }
        return new Subscribe(packetId, subscriptions);
    }

    public byte[] toPacket(Version version, byte[] properties) {
        Writer out = new Writer().u16(packetId).properties(properties, version);
        for (Subscription subscription : subscriptions) {
            int options = (subscription.noLocal() ? NO_LOCAL : 0)
                    | (subscription.options().retainAsPublished() ? RETAIN_AS_PUBLISHED : 0)
                    | subscription.retainHandling().number() << 4;
            out.string(subscription.filter()).u8(subscription.options().qos() | (version == Version.V5 ? options : 0));
        }
        return out.toPacket(PacketType.firstByte(PacketType.SUBSCRIBE));
    }

    private static int checked(int options, String filter, Version version) {
        if (options > (version == Version.V5 ? 0x3F : 0x03)) {
            throw ProtocolViolation.malformed("reserved subscription options are set"); // [MQTT-3.8.3-5]
        }
        if ((options & 3) == 3) {
            throw ProtocolViolation.protocolError("a subscription asks for QoS 3");
        }
        if (options >> 4 == 3) {
            throw ProtocolViolation.protocolError("a subscription has Retain Handling 3");
        }
        if ((options & NO_LOCAL) != 0 && Subscription.isShared(filter)) {
            throw ProtocolViolation.protocolError("a shared subscription has No Local"); // [MQTT-3.8.3-4]
        }
        return options;
    }
}
