package dev.nightjar.mqtt.topic;

import dev.nightjar.mqtt.codec.DeliveryOptions;
import dev.nightjar.mqtt.codec.Subscription;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Who gets a message: each recipient in some lanes of a match once, however many of its subscriptions match. */
public final class Recipients<R extends Recipient> {
    private final TopicMatcher<R> matcher;
    private final long partitionBits;
    private final List<R> recipients = new ArrayList<>();
    private final List<DeliveryOptions> grants = new ArrayList<>();
    private long matchSerial = -1;
    private boolean sawNoLocal;
    private @Nullable R passedOver;
    private String sender = "";

    public Recipients(TopicMatcher<R> matcher, long partitionBits) {
        this.matcher = matcher;
        this.partitionBits = partitionBits;
    }

    /** Tells whether this is still the audience for the matcher's last match and the given sender. */
    public boolean isCurrent(String senderId) {
        return matchSerial == matcher.serial() && (!sawNoLocal || sender.equals(senderId));
    }

    /** Becomes the audience for the matcher's last match. */
    public void update(String senderId) {
        if (!isCurrent(senderId)) {
            gather(senderId);
        }
    }

    private void gather(String senderId) {
        matchSerial = matcher.serial();
        sender = senderId;
        sawNoLocal = false;
        passedOver = null;
        recipients.clear();
        grants.clear();
        for (int i = 0; i < matcher.nodeCount(); i++) {
            for (Partition<R> partition = matcher.nodes().get(i).partitions;
                    partition != null;
                    partition = partition.next) {
                if ((partitionBits >> partition.number & 1) != 0) {
                    for (IndexEntry<R> entry = partition.first; entry != null; entry = entry.next) {
                        add(entry.recipient, entry.subscription);
                    }
                }
            }
        }
    }

    private void add(R recipient, Subscription subscription) {
        if (subscription.noLocal()) {
            sawNoLocal = true;
            if (recipient.clientId().equals(sender)) {
                passedOver = recipient;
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
        return passedOver != null && !recipients.contains(passedOver);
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
