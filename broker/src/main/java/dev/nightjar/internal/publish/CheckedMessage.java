package dev.nightjar.internal.publish;

import dev.nightjar.api.Message;
import dev.nightjar.api.ReasonCode;
import dev.nightjar.mqtt.codec.DeliveryOptions;
import dev.nightjar.mqtt.codec.FixedHeader;
import dev.nightjar.mqtt.codec.MessageView;
import dev.nightjar.mqtt.codec.Messages;
import dev.nightjar.mqtt.codec.ProtocolViolation;
import dev.nightjar.mqtt.codec.PublishEncoder;
import dev.nightjar.mqtt.codec.Version;
import dev.nightjar.mqtt.topic.Levels;

/**
 * A {@link Message} from the embedding application, which has passed the checks that a PUBLISH packet would.
 *
 * @param expirySeconds its lifetime, which starts when it is published, or -1
 */
public record CheckedMessage(MessageView view, long expirySeconds) {
    /** Throws a {@link ProtocolViolation} if no client could publish the message. */
    public static CheckedMessage of(Message message, long packetLimit) {
        if (!Levels.withinLimit(message.topic())) {
            throw Levels.tooDeep();
        }
        var checked = new CheckedMessage(Messages.toView(message), Messages.expirySeconds(message));
        int size = FixedHeader.packetSize(
                PublishEncoder.bodySize(checked.publishedAt(0), DeliveryOptions.UNCHANGED, message.qos(), Version.V5));
        if (size > packetLimit) {
            throw new ProtocolViolation(
                    ReasonCode.PACKET_TOO_LARGE,
                    "the message takes %d bytes, and the limit is %d".formatted(size, packetLimit));
        }
        return checked;
    }

    public MessageView publishedAt(long nowMillis) {
        view.expireIn(expirySeconds, nowMillis);
        return view;
    }
}
