package dev.nightjar.topic;

import dev.nightjar.wire.Grant;
import dev.nightjar.wire.Subscription;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Who gets a message: each recipient in some lanes of a match once, however many of its subscriptions match. */
public final class Audience<R extends Recipient> {
    private final Matcher<R> matcher;
    private final long laneBits;
    private final List<R> recipients = new ArrayList<>();
    private final List<Grant> grants = new ArrayList<>();
    private long matchSerial = -1;
    private boolean sawNoLocal;
    private @Nullable R passedOver;
    private String sender = "";

    public Audience(Matcher<R> matcher, long laneBits) {
        this.matcher = matcher;
        this.laneBits = laneBits;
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
            for (Lane<R> lane = matcher.nodes().get(i).lanes; lane != null; lane = lane.next) {
                if ((laneBits >> lane.number & 1) != 0) {
                    for (Entry<R> entry = lane.first; entry != null; entry = entry.next) {
                        seat(entry.recipient, entry.subscription);
                    }
                }
            }
        }
    }

    private void seat(R recipient, Subscription subscription) {
        if (subscription.noLocal()) {
            sawNoLocal = true;
            if (recipient.clientId().equals(sender)) {
                passedOver = recipient;
                return; // [MQTT-3.8.3-3]
            }
        }
        int seat = recipient.seat;
        if (seat < recipients.size() && recipients.get(seat) == recipient) {
            grants.set(seat, grants.get(seat).and(subscription.grant()));
        } else {
            recipient.seat = recipients.size();
            recipients.add(recipient);
            grants.add(subscription.grant());
        }
    }

    /** Tells whether No Local keeps the message from its sender. */
    public boolean leavesOutSender() {
        return passedOver != null && !recipients.contains(passedOver);
    }

    public int size() {
        return recipients.size();
    }

    public R recipient(int seat) {
        return recipients.get(seat);
    }

    public Grant grant(int seat) {
        return grants.get(seat);
    }
}
