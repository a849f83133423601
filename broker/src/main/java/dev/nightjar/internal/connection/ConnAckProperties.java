package dev.nightjar.internal.connection;

import dev.nightjar.api.Client;
import dev.nightjar.api.Limit;
import dev.nightjar.api.ReasonCode;
import dev.nightjar.internal.permissions.Permissions;
import dev.nightjar.internal.session.Settings;
import dev.nightjar.mqtt.codec.Connect;
import dev.nightjar.mqtt.codec.PacketIds;
import dev.nightjar.mqtt.codec.Property;
import dev.nightjar.mqtt.codec.ProtocolViolation;
import dev.nightjar.mqtt.codec.ReplyEncoder;
import dev.nightjar.mqtt.codec.Via;
import dev.nightjar.mqtt.codec.Writer;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The properties of a successful CONNACK. Those that would only state a default are left out. */
final class ConnAckProperties {
    private final ReplyEncoder encoder;
    private final Writer required = new Writer();
    private final List<Writer> optional = new ArrayList<>();

    /** Throws if the client's Maximum Packet Size leaves no room for what it must be told. */
    ConnAckProperties(
            Settings settings,
            Restrictions restrictions,
            ReplyEncoder encoder,
            Connect connect,
            Client client,
            byte @Nullable [] authenticationData) {
        this.encoder = encoder;
        if (connect.clientId().isEmpty()) {
            required.property(Property.ASSIGNED_CLIENT_IDENTIFIER).string(client.id()); // [MQTT-3.2.2-16]
        }
        long longestExpiry = settings.limit(Limit.MAX_SESSION_EXPIRY_SECONDS);
        if (longestExpiry > 0 && connect.options().sessionExpirySeconds() > longestExpiry) {
            required.property(Property.SESSION_EXPIRY).u32(longestExpiry);
        }
        restrictions.announce(connect, required);
        if (connect.options().offersVia()) {
            required.bytes(Via.offer());
        }
        String method = connect.options().authenticationMethod();
        if (method != null) {
            required.bytes(Authentication.properties(method, authenticationData)); // [MQTT-4.12.0-5]
        }
        if (settings.limit(Limit.RECEIVE_MAXIMUM) != PacketIds.COUNT) {
            add(Property.RECEIVE_MAXIMUM).u16((int) settings.limit(Limit.RECEIVE_MAXIMUM));
        }
        if (settings.limit(Limit.PACKET_BYTES) != Connect.LARGEST_PACKET) {
            add(Property.MAXIMUM_PACKET_SIZE).u32(settings.limit(Limit.PACKET_BYTES));
        }
        if (connect.options().wantsResponseInformation()) {
            addResponseInformation(Permissions.replyPrefix(client));
        }
        if (settings.limit(Limit.TOPIC_ALIASES) != 0) {
            add(Property.TOPIC_ALIAS_MAXIMUM).u16((int) settings.limit(Limit.TOPIC_ALIASES));
        }
        if (toPacket(false).length > encoder.maximumPacketSize()) {
            throw new ProtocolViolation(
                    ReasonCode.PACKET_TOO_LARGE, "the CONNACK would exceed the client's maximum packet size");
        }
    }

    private void addResponseInformation(String prefix) {
        if (prefix.length() <= 0xFFFF) {
            add(Property.RESPONSE_INFORMATION).string(prefix);
        }
    }

    private Writer add(Property property) {
        Writer writer = new Writer().property(property);
        optional.add(writer);
        return writer;
    }

    byte[] toPacket(boolean sessionPresent) {
        return encoder.connack(sessionPresent, new Writer().bytes(required), optional);
    }
}
