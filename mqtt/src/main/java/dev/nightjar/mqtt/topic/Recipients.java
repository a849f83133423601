package dev.nightjar.mqtt.topic;

import dev.nightjar.mqtt.codec.DeliveryOptions;
import dev.nightjar.mqtt.codec.Subscription;
import dev.nightjar.mqtt.topic.TrieNode.LinkedEntry;
import dev.nightjar.mqtt.topic.TrieNode.Partition;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The recipients of a message: each recipient in some partitions of a match once, however many of its subscriptions match. */
public final class Recipients<R extends Recipient> {
    private final TopicMatcher<R> matcher;
    private final long partitionBits;
    private final List<R> recipients = new ArrayList<>();
    private final List<DeliveryOptions> grants = new ArrayList<>();
    private long matchSerial = -1;
    private boolean sawNoLocal;
    private @Nullable R skipped;
    private String sender = "";

    public Recipients(TopicMatcher<R> matcher, long partitionBits) {
        this.matcher = matcher;
        this.partitionBits = partitionBits;
    }

    /** Tells whether these are still the recipients for the matcher's last match and the given sender. */
    public boolean isCurrent(String senderId) {
        return matchSerial == matcher.serial() && (!sawNoLocal || sender.equals(senderId));
    }

    /** Finds the recipients for the matcher's last match. */
    public void update(String senderId) {
        if (!isCurrent(senderId)) {
            gather(senderId);
        }
    }

    private void gather(String senderId) {
        matchSerial = matcher.serial();
        sender = senderId;
        sawNoLocal = false;
        skipped = null;
        recipients.clear();
        grants.clear();
        for (int i = 0; i < matcher.nodeCount(); i++) {
            for (Partition<R> partition = matcher.nodes().get(i).partitions;
                    partition != null;
                    partition = partition.next) {
                if ((partitionBits >> partition.number & 1) != 0) {
                    for (LinkedEntry<R> entry = partition.first; entry != null; entry = entry.next) {
                        add(entry.recipient, entry.subscription());
                    }
                }
            }
        }
    }

    @SuppressWarnings("ReferenceEquality") // It asks whether they are the same object.
    private void add(R recipient, Subscription subscription) {
        if (subscription.noLocal()) {
            sawNoLocal = true;
            if (recipient.clientId().equals(sender)) {
                skipped = recipient;
                return; // [MQTT-3.8.3-3]
            }
        }
        int slot = recipient.slot;
        if (slot < recipients.size() && recipients.get(slot) == recipient) {
            grants.set(slot, grants.get(slot).and(subscription.options()));
        } else {
            recipient.slot = recipients.size();
            recipients.add(recipient);
            grants.add(subscription.options());
        }
    }

    /** Tells whether No Local keeps the message from its sender. */
    public boolean leavesOutSender() {
        return skipped != null && !recipients.contains(skipped);
    }

    public int size() {
        return recipients.size();
    }

    public R recipient(int slot) {
        return recipients.get(slot);
    }

    public DeliveryOptions options(int slot) {
        return grants.get(slot);
    }
}
