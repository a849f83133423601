package dev.nightjar.mqtt.codec;

import dev.nightjar.api.ReasonCode;
import dev.nightjar.util.Text;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A CONNACK that accepts, with the defaults filled in. */
public record ConnAck(
        boolean sessionPresent,
        int receiveMaximum,
        int maximumPacketSize,
        int maximumQos,
        boolean retainAvailable,
        int keepAliveSeconds,
        @Nullable String responseInformation,
        boolean offersVia) {

    /** Before MQTT 5 a broker cannot state its Receive Maximum. This is Mosquitto's, which drops what exceeds it. */
    private static final int ASSUMED_RECEIVE_MAXIMUM = 20;

    private static final List<ReasonCode> RETURN_CODES = List.of(
            ReasonCode.SUCCESS,
            ReasonCode.UNSUPPORTED_PROTOCOL_VERSION,
            ReasonCode.CLIENT_IDENTIFIER_NOT_VALID,
            ReasonCode.SERVER_UNAVAILABLE,
            ReasonCode.BAD_USER_NAME_OR_PASSWORD,
            ReasonCode.NOT_AUTHORIZED);

    /** Reads a broker's first packet, and throws a {@link ProtocolViolation} with its reason if it refuses. */
    public static ConnAck read(int firstByte, Reader in, Properties properties, ConnectRequest connect) {
        if (firstByte != PacketType.firstByte(PacketType.CONNACK)) {
            throw ProtocolViolation.protocolError("the other side did not answer with CONNACK");
        }
        boolean sessionPresent = (in.u8() & 1) != 0;
        int code = in.u8();
        // A broker that does not know MQTT 5 refuses in the older form.
        properties.readLast(in, PacketType.CONNACK, connect.version());
        if (code != 0) {
            throw new ProtocolViolation(
                    code < RETURN_CODES.size() ? RETURN_CODES.get(code) : ReasonCode.of(code),
                    "the broker refused the connection" + Text.saying(properties.string(Property.REASON_STRING)));
        }
        return new ConnAck(
                sessionPresent,
                (int) properties.positive(
                        Property.RECEIVE_MAXIMUM,
                        connect.version() == Version.V5 ? PacketIds.COUNT : ASSUMED_RECEIVE_MAXIMUM),
                (int) Math.min(
                        properties.positive(Property.MAXIMUM_PACKET_SIZE, Connect.LARGEST_PACKET),
                        Connect.LARGEST_PACKET),
                (int) properties.number(Property.MAXIMUM_QOS, 2),
                properties.number(Property.RETAIN_AVAILABLE, 1) == 1,
                (int) properties.number(Property.SERVER_KEEP_ALIVE, connect.keepAliveSeconds()),
                properties.string(Property.RESPONSE_INFORMATION),
                Via.isOffered(properties));
    }
}
