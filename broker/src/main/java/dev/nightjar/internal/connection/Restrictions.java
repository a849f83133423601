package dev.nightjar.internal.connection;

import dev.nightjar.api.ReasonCode;
import dev.nightjar.mqtt.codec.Connect;
import dev.nightjar.mqtt.codec.DeliveryOptions;
import dev.nightjar.mqtt.codec.MessageView;
import dev.nightjar.mqtt.codec.Property;
import dev.nightjar.mqtt.codec.ProtocolViolation;
import dev.nightjar.mqtt.codec.Subscription;
import dev.nightjar.mqtt.codec.Version;
import dev.nightjar.mqtt.codec.Writer;

/**
 * The parts of MQTT that one listener withholds from its clients.
 *
 * @param payloadBytes the largest payload that a client may publish
 * @param keepAliveSeconds the longest keep-alive, or 0 for no limit
 */
public record Restrictions(int qos, boolean retain, boolean emptyClientId, long payloadBytes, int keepAliveSeconds) {
    public static final Restrictions NONE = new Restrictions(2, true, true, Long.MAX_VALUE, 0);

    /** Throws if a CONNECT asks for something that is withheld. */
    void check(Connect connect, Version version) {
        if (!emptyClientId && connect.clientId().isEmpty()) {
            throw new ProtocolViolation(
                    ReasonCode.CLIENT_IDENTIFIER_NOT_VALID, "the listener takes no empty client id");
        }
        // Only MQTT 5 can tell a client to use another.
        if (version != Version.V5 && keepAliveSeconds(connect) != connect.keepAliveSeconds()) {
            throw new ProtocolViolation(
                    ReasonCode.CLIENT_IDENTIFIER_NOT_VALID,
                    "the listener needs a keep-alive of 1 to " + keepAliveSeconds + " s");
        }
        if (connect.will() != null && !admits(MessageView.of(connect.will().record()), version)) {
            throw payloadTooLarge();
        }
    }

    int keepAliveSeconds(Connect connect) {
        int asked = connect.keepAliveSeconds();
        return keepAliveSeconds > 0 && (asked == 0 || asked > keepAliveSeconds) ? keepAliveSeconds : asked;
    }

    /** Tells whether a message may be published. Throws where refusing it means ending the connection. */
    boolean admits(MessageView message, Version version) {
        if (message.qos() > qos) { // [MQTT-3.2.2-11, -12]
            throw new ProtocolViolation(ReasonCode.QOS_NOT_SUPPORTED, "the listener takes at most QoS " + qos);
        }
        if (message.retain() && !retain) { // [MQTT-3.2.2-13, -14]
            throw new ProtocolViolation(ReasonCode.RETAIN_NOT_SUPPORTED, "the listener takes no retained messages");
        }
        boolean fits = message.payloadLength() <= payloadBytes;
        if (!fits && message.qos() > 0 && version != Version.V5) {
            throw payloadTooLarge(); // An acknowledgement could not say no.
        }
        return fits;
    }

    private ProtocolViolation payloadTooLarge() {
        return new ProtocolViolation(
                ReasonCode.PACKET_TOO_LARGE, "the listener takes payloads of at most " + payloadBytes + " bytes");
    }

    /** Returns a subscription with the QoS that can be granted. */
    Subscription grant(Subscription asked) {
        DeliveryOptions options = asked.options();
        return options.qos() <= qos
                ? asked
                : new Subscription(
                        asked.filter(),
                        asked.noLocal(),
                        DeliveryOptions.of(qos, options.retainAsPublished(), options.identifier()),
                        asked.retainHandling());
    }

    /** Writes what a CONNACK must say of this. */
    void announce(Connect connect, Writer properties) {
        if (qos < 2) {
            properties.property(Property.MAXIMUM_QOS).u8(qos);
        }
        if (!retain) {
            properties.property(Property.RETAIN_AVAILABLE).u8(0);
        }
        if (keepAliveSeconds(connect) != connect.keepAliveSeconds()) {
            properties.property(Property.SERVER_KEEP_ALIVE).u16(keepAliveSeconds);
        }
    }
}
