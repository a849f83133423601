package dev.nightjar.internal.state;

import dev.nightjar.internal.queue.MessageRange;
import dev.nightjar.mqtt.codec.DeliveryOptions;
import dev.nightjar.mqtt.codec.MessageView;
import dev.nightjar.mqtt.topic.Recipients;
import dev.nightjar.mqtt.topic.Topic;
import dev.nightjar.mqtt.topic.TopicMatcher;

/** Cuts a publisher's records into runs that have one audience and are treated alike, and finds that audience. */
final class RangeMatcher {
    /** Bounds what a feed makes of one run, since it stamps every message with its publisher. */
    private static final long MOST_STAMP_BYTES = 2 << 20;

    private final StateContext step;
    private final Topic topic = new Topic();
    private final TopicMatcher<QueueOwner> matcher;

    /** One of the latest run's messages. */
    final MessageView message = new MessageView();

    /** The audience of the latest run. */
    final Recipients<QueueOwner> recipients;

    /** The lanes of the index that the latest run matched. */
    long lanes;

    RangeMatcher(StateContext step) {
        this.step = step;
        matcher = new TopicMatcher<>(step.index, topic);
        recipients = new Recipients<>(matcher, IndexPartitions.HOLDING);
    }

    /** Finds the longest run that begins at a record. */
    MessageRange next(Publisher publisher, byte[] records, int from) {
        String sender = publisher.clientId();
        int to = match(records, from);
        lanes = matcher.match();
        recipients.update(sender);
        int qos = message.qos();
        long expiresAt = message.expiresAt();
        boolean retain = message.retain();
        boolean removes = removesRetained();
        long longest = step.limits.commits().format1()
                ? (retain ? 1 : Long.MAX_VALUE)
                : MOST_STAMP_BYTES / publisher.stampBytes();
        int count = 1;
        for (; count < longest && to < records.length; count++) {
            int next = match(records, to);
            if (message.retain() != retain
                    || removesRetained() != removes
                    || message.qos() != qos
                    || message.expiresAt() != expiresAt
                    || !recipients.isCurrent(sender)) {
                message.read(records, from);
                break;
            }
            to = next;
        }
        return new MessageRange(0, count, qos, expiresAt, DeliveryOptions.UNCHANGED, null, records, from, to);
    }

    boolean removesRetained() {
        return message.retain() && message.payloadLength() == 0;
    }

    private int match(byte[] records, int at) {
        int next = message.read(records, at);
        topic.set(message);
        matcher.match();
        return next;
    }

    /** Estimates what it costs to add the latest run to all of its queues. */
    long fanOutBytes(MessageRange range, Publisher publisher) {
        long bytes = 0;
        for (int i = 0; i < recipients.size(); i++) {
            QueueOwner owner = recipients.recipient(i);
            bytes += owner.queues(range.qos(), recipients.options(i)) ? owner.takingBytes(range, publisher) : 0;
        }
        return bytes;
    }
}
