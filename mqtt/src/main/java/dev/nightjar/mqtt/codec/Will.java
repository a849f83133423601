package dev.nightjar.mqtt.codec;

import java.util.concurrent.ThreadLocalRandom;

/**
 * The message to publish when a connection is lost.
 *
 * @param expirySeconds its lifetime from when it is published, or -1
 */
public record Will(byte[] record, long delaySeconds, long expirySeconds) {
    static Will read(Reader in, Properties properties, Version version, int qos, boolean retain) {
        properties.read(in, PacketType.WILL, version);
        long delay = properties.number(Property.WILL_DELAY, 0);
        long expiry = properties.number(Property.MESSAGE_EXPIRY, -1);
        properties.remove(Property.WILL_DELAY);
        properties.remove(Property.MESSAGE_EXPIRY);
        var tail = new Writer().bytes(in.data(), properties.start(), in.position() - properties.start());

        var message = new MessageView();
        byte[] topic = in.binary();
        Utf8.checkTopic(topic, 0, topic.length, "the will topic");
        message.setTopic(topic, 0, topic.length);
        message.qos = qos;
        message.retain = retain;
        message.payloadAt = tail.size();
        message.end = tail.bytes(in.binary()).size();
        message.data = tail.data();
        // The state machine, which publishes wills, has no source of ids.
        message.id = ThreadLocalRandom.current().nextLong(1, Long.MAX_VALUE);
        return new Will(message.record(), delay, expiry);
    }

    /** Returns a will with only what access rules look at. */
    public Will withoutContent() {
        MessageView message = MessageView.of(record);
        message.payloadAt = message.propertiesAt;
        message.end = message.propertiesAt;
        message.record = null;
        return new Will(message.record(), delaySeconds, expirySeconds);
    }

    /** Returns the record to publish now. */
    public byte[] recordAt(long nowMillis) {
        MessageView message = MessageView.of(record);
        message.expireIn(expirySeconds, nowMillis);
        return message.record();
    }
}
