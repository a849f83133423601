package dev.nightjar.internal.inprocess;

import dev.nightjar.api.Message;
import dev.nightjar.mqtt.codec.DeliveryOptions;
import dev.nightjar.mqtt.codec.MessageView;
import dev.nightjar.mqtt.codec.Messages;

/**
 * A message that a session has handed to an in-process client.
 *
 * @param packetId 0 at QoS 0
 * @param atMillis the broker's time when it was handed over
 */
record Delivery(byte[] record, DeliveryOptions options, int qos, int packetId, long atMillis) {
    MessageView view() {
        return MessageView.of(record);
    }

    /** Returns the message, or a shortened copy of it, with the QoS and the retain flag that the subscription gives it. */
    Message toMessage(MessageView view) {
        return Messages.toBuilder(view, atMillis)
                .qos(qos)
                .retain(view.retain() && options.retainAsPublished())
                .build();
    }
}
