package dev.nightjar.cli.client;

import dev.nightjar.api.ReasonCode;
import dev.nightjar.mqtt.client.ClientSession;
import dev.nightjar.mqtt.codec.Ack;
import dev.nightjar.mqtt.codec.MessageView;
import java.util.ArrayDeque;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A command's messages that are not yet sent or not yet acknowledged. Its caller holds a lock. */
final class OutboundQueue {
    private static final int MAX_BYTES = 4 << 20;
    private static final int MESSAGE_OVERHEAD_BYTES = 256;

    private final ArrayDeque<MessageView> unsent = new ArrayDeque<>();
    private long unsentBytes;
    private long unacknowledged;
    private @Nullable String refusal;
    private boolean noSubscribers;

    boolean hasRoom() {
        return unsentBytes < MAX_BYTES;
    }

    boolean isFlushed() {
        return unsent.isEmpty() && unacknowledged == 0;
    }

    void add(MessageView message) {
        unsent.add(message);
        unsentBytes += MESSAGE_OVERHEAD_BYTES + message.end();
    }

    /** Sends as many as the session's flow control allows. */
    void sendTo(ClientSession session) {
        while (!unsent.isEmpty() && session.hasRoom(unsent.element().qos())) {
            MessageView message = unsent.remove();
            unsentBytes -= MESSAGE_OVERHEAD_BYTES + message.end();
            String notSent = session.publish(message);
            unacknowledged += notSent == null && message.qos() > 0 ? 1 : 0;
            refusal = notSent != null ? notSent : refusal;
        }
    }

    void onAck(int ack) {
        ReasonCode reason = ReasonCode.of(Ack.reasonCode(ack));
        unacknowledged--;
        refusal = Ack.isFailure(ack) ? "the broker refused a message with " + reason.describe() : refusal;
        noSubscribers = reason == ReasonCode.NO_MATCHING_SUBSCRIBERS;
    }

    /** Returns why the broker refused a message, if it did since the last call. */
    Optional<String> takeRefusal() {
        Optional<String> taken = Optional.ofNullable(refusal);
        refusal = null;
        return taken;
    }

    /** Tells whether the latest acknowledgement reported no matching subscribers. */
    boolean hadNoSubscribers() {
        return noSubscribers;
    }
}
