package dev.nightjar.api;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** An application message with its MQTT 5 properties. Immutable: arrays are copied on the way in and out. */
public final class Message {
    private final String topic;
    private final byte[] payload;
    private final int qos;
    private final boolean retain;
    private final boolean utf8;
    private final @Nullable Duration expiry;
    private final @Nullable String contentType;
    private final @Nullable String responseTopic;
    private final byte @Nullable [] correlationData;
    private final List<UserProperty> userProperties;

    private Message(Builder builder) {
        topic = builder.topic;
        payload = builder.payload;
        qos = builder.qos;
        retain = builder.retain;
        utf8 = builder.utf8;
        expiry = builder.expiry;
        contentType = builder.contentType;
        responseTopic = builder.responseTopic;
        correlationData = builder.correlationData;
        userProperties = List.copyOf(builder.userProperties);
    }

    /** Starts a message with an empty payload at QoS 1. */
    public static Builder to(String topic) {
        return new Builder(topic);
    }

    /** Starts a message that has everything of this one. */
    public Builder toBuilder() {
        var builder = new Builder(topic).qos(qos).retain(retain).utf8(utf8);
        builder.payload = payload;
        builder.expiry = expiry;
        builder.contentType = contentType;
        builder.responseTopic = responseTopic;
        builder.correlationData = correlationData;
        builder.userProperties.addAll(userProperties);
        return builder;
    }

    /** Returns the topic name. */
    public String topic() {
        return topic;
    }

    /** Returns a copy of the payload. */
    public byte[] payload() {
        return payload.clone();
    }

    /** Returns the payload read as UTF-8. */
    public String text() {
        return new String(payload, UTF_8);
    }

    /** Returns the QoS: 0, 1 or 2. */
    public int qos() {
        return qos;
    }

    /** Returns the retain flag. */
    public boolean retain() {
        return retain;
    }

    /** Tells whether the Payload Format Indicator marks the payload as UTF-8. */
    public boolean utf8() {
        return utf8;
    }

    /** Returns the time that the message has left. */
    public Optional<Duration> expiry() {
        return Optional.ofNullable(expiry);
    }

    /** Returns the Content Type property. */
    public Optional<String> contentType() {
        return Optional.ofNullable(contentType);
    }

    /** Returns the Response Topic property, to which a reply should be published. */
    public Optional<String> responseTopic() {
        return Optional.ofNullable(responseTopic);
    }

    /** Returns a copy of the Correlation Data property, which a reply should repeat. */
    public Optional<byte[]> correlationData() {
        return Optional.ofNullable(correlationData).map(byte[]::clone);
    }

    /** Returns the user properties in their order. */
    public List<UserProperty> userProperties() {
        return userProperties;
    }

    /** Two messages are equal if their topics, payloads, flags and properties are. The expiry is compared too. */
    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Message message
                && Arrays.equals(payload, message.payload)
                && Arrays.equals(correlationData, message.correlationData)
                && otherParts().equals(message.otherParts());
    }

    @Override
    public int hashCode() {
        return Objects.hash(Arrays.hashCode(payload), Arrays.hashCode(correlationData), otherParts());
    }

    private List<Object> otherParts() {
        return List.of(topic, qos, retain, utf8, expiry(), contentType(), responseTopic(), userProperties);
    }

    @Override
    public String toString() {
        return "Message[topic=%s, qos=%d, retain=%b, %d bytes]".formatted(topic, qos, retain, payload.length);
    }

    /** Collects the parts of a message. */
    public static final class Builder {
        private static final Duration LONGEST_EXPIRY = Duration.ofSeconds(0xFFFF_FFFFL);

        private final List<UserProperty> userProperties = new ArrayList<>();
        private String topic;
        private byte[] payload = {};
        private int qos = 1;
        private boolean retain;
        private boolean utf8;
        private @Nullable Duration expiry;
        private @Nullable String contentType;
        private @Nullable String responseTopic;
        private byte @Nullable [] correlationData;

        private Builder(String topic) {
            this.topic = requireNonNull(topic, "topic");
        }

        /** Replaces the topic. */
        public Builder topic(String topic) {
            this.topic = requireNonNull(topic, "topic");
            return this;
        }

        /** Sets the payload to a copy of these bytes. */
        public Builder payload(byte[] bytes) {
            payload = bytes.clone();
            return this;
        }

        /** Sets the payload to this text in UTF-8. */
        public Builder payload(String text) {
            payload = text.getBytes(UTF_8);
            return this;
        }

        /** Sets the QoS: 0, 1 or 2. */
        public Builder qos(int qos) {
            if (qos < 0 || qos > 2) {
                throw new IllegalArgumentException("QoS must be 0, 1 or 2, not " + qos);
            }
            this.qos = qos;
            return this;
        }

        /** Sets whether the broker keeps the message for later subscribers. */
        public Builder retain(boolean retain) {
            this.retain = retain;
            return this;
        }

        /** Sets the Payload Format Indicator. */
        public Builder utf8(boolean utf8) {
            this.utf8 = utf8;
            return this;
        }

        /** Sets the message's lifetime, which MQTT rounds up to whole seconds. */
        public Builder expiry(Duration expiry) {
            if (expiry.isNegative() || expiry.compareTo(LONGEST_EXPIRY) > 0) {
                throw new IllegalArgumentException("expiry must be from 0 to 4,294,967,295 seconds, not " + expiry);
            }
            this.expiry = expiry;
            return this;
        }

        /** Sets the Content Type property. */
        public Builder contentType(String contentType) {
            this.contentType = contentType;
            return this;
        }

        /** Sets the topic to which a reply should be published. */
        public Builder responseTopic(String responseTopic) {
            this.responseTopic = responseTopic;
            return this;
        }

        /** Sets the bytes that a reply should repeat. */
        public Builder correlationData(byte[] correlationData) {
            this.correlationData = correlationData.clone();
            return this;
        }

        /** Adds a user property after those added so far. */
        public Builder userProperty(String name, String value) {
            userProperties.add(new UserProperty(name, value));
            return this;
        }

        /** Returns the message. The topic and the properties are checked when it is published. */
        public Message build() {
            return new Message(this);
        }
    }
}
