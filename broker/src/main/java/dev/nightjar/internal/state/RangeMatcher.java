package dev.nightjar.internal.state;

import dev.nightjar.internal.queue.MessageRange;
import dev.nightjar.mqtt.codec.DeliveryOptions;
import dev.nightjar.mqtt.codec.MessageView;
import dev.nightjar.mqtt.topic.Recipients;
import dev.nightjar.mqtt.topic.SubscriptionIndex;
import dev.nightjar.mqtt.topic.Topic;
import dev.nightjar.mqtt.topic.TopicMatcher;

/** Cuts a publisher's records into ranges with the same subscribers, QoS and expiry, and finds those subscribers. */
final class RangeMatcher {
    /** Limits a range's length, since a feed wraps each of its messages in an envelope that names the publisher. */
    private static final long MAX_ENVELOPE_BYTES = 2 << 20;

    private final Commit commit;
    private final Topic topic = new Topic();
    private final TopicMatcher<QueueOwner> matcher;

    private final Recipients<QueueOwner> recipients;
    /** One of the last range's messages. */
    private final MessageView message = new MessageView();

    private long partitions;

    RangeMatcher(Commit commit, SubscriptionIndex<QueueOwner> index) {
        this.commit = commit;
        matcher = new TopicMatcher<>(index, topic);
        recipients = new Recipients<>(matcher, IndexPartitions.OF_QUEUE_OWNERS);
    }

    /** Returns the longest range that begins at a record. */
    MessageRange next(Publisher publisher, byte[] records, int from) {
        String sender = publisher.clientId();
        int to = match(records, from);
        partitions = matcher.match();
        recipients.update(sender);
        int qos = message.qos();
        long expiresAt = message.expiresAt();
        boolean retain = message.retain();
        boolean removes = removesRetained();
        long longest = commit.rules().format1()
                ? (retain ? 1 : Long.MAX_VALUE)
                : MAX_ENVELOPE_BYTES / publisher.envelopeBytes();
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

    /** Returns the queue owners that subscribe to the last range. The next call of {@link #next} changes them. */
    Recipients<QueueOwner> recipients() {
        return recipients;
    }

    /** Tells whether the last range has a subscriber on any node of the cluster. */
    boolean hasSubscriber() {
        return IndexPartitions.hasSubscriber(partitions, message.qos());
    }

    boolean isRetained() {
        return message.retain();
    }

    /** Drops the reference to the last range, which may be large. */
    void clear() {
        message.clear();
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

    /** Estimates what it costs to add the last range to all of its queues. */
    long fanOutBytes(MessageRange range, Publisher publisher) {
        long bytes = 0;
        for (int i = 0; i < recipients.size(); i++) {
            QueueOwner owner = recipients.recipient(i);
            bytes += owner.queues(range.qos(), recipients.options(i)) ? owner.queueingBytes(range, publisher) : 0;
        }
        return bytes;
    }
}
