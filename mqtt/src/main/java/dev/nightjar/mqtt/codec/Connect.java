package dev.nightjar.mqtt.codec;

import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A CONNECT packet. Before MQTT 5, a session that is not clean gets an expiry of {@link #FOREVER}. */
public record Connect(
        boolean bridge,
        boolean cleanStart,
        int keepAliveSeconds,
        Options options,
        String clientId,
        @Nullable Will will,
        @Nullable String username,
        byte @Nullable [] password) {

    /** The Session Expiry Interval of a session that never expires. */
    public static final long FOREVER = 0xFFFF_FFFFL;

    public static final int LARGEST_PACKET = 268_435_460;

    private static final int RESERVED = 0x01;
    static final int CLEAN_START = 0x02;
    static final int HAS_WILL = 0x04;
    private static final int WILL_QOS = 0x18;
    static final int WILL_RETAIN = 0x20;
    static final int HAS_PASSWORD = 0x40;
    static final int HAS_USERNAME = 0x80;

    /** What the packet's properties say, with the defaults filled in. */
    public record Options(
            long sessionExpirySeconds,
            int receiveMaximum,
            int maximumPacketSize,
            boolean wantsResponseInformation,
            boolean wantsProblemInformation,
            @Nullable String authenticationMethod,
            byte @Nullable [] authenticationData,
            boolean offersVia) {

        private static Options of(Properties properties, long defaultExpiry) {
            if (properties.has(Property.AUTHENTICATION_DATA) && !properties.has(Property.AUTHENTICATION_METHOD)) {
                throw ProtocolViolation.protocolError("there is authentication data but no method");
            }
            return new Options(
                    properties.number(Property.SESSION_EXPIRY, defaultExpiry),
                    (int) properties.positive(Property.RECEIVE_MAXIMUM, 0xFFFF),
                    (int) Math.min(properties.positive(Property.MAXIMUM_PACKET_SIZE, LARGEST_PACKET), LARGEST_PACKET),
                    properties.number(Property.REQUEST_RESPONSE_INFORMATION, 0) == 1,
                    properties.number(Property.REQUEST_PROBLEM_INFORMATION, 1) == 1,
                    properties.string(Property.AUTHENTICATION_METHOD),
                    properties.binary(Property.AUTHENTICATION_DATA),
                    Via.isOffered(properties));
        }
    }

    /** Reads what follows {@link Version#read}. The client id is reported early, to name the client if the rest is bad. */
    public static Connect read(Reader in, Properties properties, Version version, Consumer<String> clientIdFound) {
        boolean bridge = version.isBridge(in);
        int flags = checked(in.u8(), version);
        boolean cleanStart = (flags & CLEAN_START) != 0;
        int keepAlive = in.u16();
        long defaultExpiry = version == Version.V5 || cleanStart ? 0 : FOREVER;
        Options options = Options.of(properties.read(in, PacketType.CONNECT, version), defaultExpiry);
        String clientId = in.string("the client id");
        clientIdFound.accept(clientId);
        Will will = (flags & HAS_WILL) == 0
                ? null
                : Will.read(in, properties, version, (flags & WILL_QOS) >> 3, (flags & WILL_RETAIN) != 0);
        // MQTT 3.1 lets the packet end before a user name or password that its flags announce.
        boolean strict = version != Version.V3_1;
        String username = (flags & HAS_USERNAME) != 0 && (strict || in.hasMore()) ? in.string("the user name") : null;
        byte[] password = (flags & HAS_PASSWORD) != 0 && (strict || in.hasMore()) ? in.binary() : null;
        in.expectEnd();
        return new Connect(bridge, cleanStart, keepAlive, options, clientId, will, username, password);
    }

    private static int checked(int flags, Version version) {
        if ((flags & RESERVED) != 0) {
            throw ProtocolViolation.malformed("the reserved connect flag is set"); // [MQTT-3.1.2-3]
        }
        if ((flags & WILL_QOS) == WILL_QOS) {
            throw ProtocolViolation.malformed("the will has QoS 3"); // [MQTT-3.1.2-12]
        }
        if ((flags & HAS_WILL) == 0 && (flags & (WILL_QOS | WILL_RETAIN)) != 0 && version != Version.V3_1) {
            throw ProtocolViolation.malformed("will QoS or retain is set without a will"); // [MQTT-3.1.2-11, -13]
        }
        if ((flags & (HAS_USERNAME | HAS_PASSWORD)) == HAS_PASSWORD && version != Version.V5) {
            throw ProtocolViolation.malformed("there is a password but no user name");
        }
        return flags;
    }
}
