package dev.nightjar.mqtt.codec;

import java.util.function.Predicate;

/**
 * The form of a bridge's dead letter: the message itself, retained under another topic, with five user properties before its own.
 *
 * @param retained whether the message had the retain flag
 */
public record BridgeDeadLetter(String bridge, String topic, String reason, boolean retried, boolean retained) {
    public MessageView wrap(MessageView message, String letterTopic) {
        Writer properties = new Writer()
                .userProperty("bridge", bridge)
                .userProperty("topic", topic)
                .userProperty("reason", reason)
                .userProperty("retried", Boolean.toString(retried))
                .userProperty("retained", Boolean.toString(retained));
        return copy(
                message,
                letterTopic,
                true,
                properties.bytes(message.properties()).toBytes());
    }

    /** Returns the message that a letter holds. The test says whether a retained one is to keep its flag. */
    public static MessageView unwrap(MessageView letter, Predicate<MessageView> isStillRetained) {
        var in = new Reader().over(letter.data, letter.propertiesAt, letter.payloadAt);
        var head = new BridgeDeadLetter(
                value(in), value(in), value(in), Boolean.parseBoolean(value(in)), Boolean.parseBoolean(value(in)));
        MessageView message = copy(letter, head.topic, false, in.rest());
        message.retain = head.retained && isStillRetained.test(message);
        return message;
    }

    private static String value(Reader in) {
        in.u8();
        in.text();
        return in.text();
    }

    private static MessageView copy(MessageView message, String topic, boolean retain, byte[] properties) {
        MessageView copy = MessageView.of(topic, message.qos, retain, properties, message.payload());
        copy.copyMetadata(message);
        return copy;
    }
}
