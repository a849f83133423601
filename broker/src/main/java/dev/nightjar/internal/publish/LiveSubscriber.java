package dev.nightjar.internal.publish;

import dev.nightjar.mqtt.codec.DeliveryOptions;
import dev.nightjar.mqtt.codec.MessageView;
import dev.nightjar.mqtt.topic.Recipient;
import dev.nightjar.mqtt.topic.Topic;

/** A connected session, as the router sees it. */
public abstract class LiveSubscriber extends Recipient {
    /** Takes a message that matched. If it is {@code logged}, it has passed the commit log, and so is in the queues that want it. */
    public abstract void deliver(MessageView message, Topic topic, DeliveryOptions options, boolean logged);
}
