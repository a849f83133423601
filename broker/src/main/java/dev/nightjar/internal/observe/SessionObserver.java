package dev.nightjar.internal.observe;

import dev.nightjar.admin.Fate;
import dev.nightjar.api.Client;
import dev.nightjar.api.Discard;
import dev.nightjar.api.Message;
import dev.nightjar.api.ReasonCode;
import dev.nightjar.internal.hooks.Hooks;
import dev.nightjar.internal.origin.Origin;
import dev.nightjar.internal.origin.SessionKind;
import dev.nightjar.internal.time.BrokerTime;
import dev.nightjar.mqtt.codec.Ack;
import dev.nightjar.mqtt.codec.FeedEnvelope;
import dev.nightjar.mqtt.codec.MessageView;
import dev.nightjar.mqtt.codec.Messages;
import dev.nightjar.mqtt.codec.Subscription;
import java.util.HashMap;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Reports what one session does to its event loop's {@link BrokerObserver}. */
public final class SessionObserver {
    private final BrokerObserver observer;
    private final Origin origin;
    private long receivedMessages;
    private long sentMessages;
    private int sampledInTick;

    /** The traced deliveries that await an acknowledgement, by packet id. */
    private @Nullable Map<Integer, Tracer.Steps> tracedDeliveries;

    public SessionObserver(BrokerObserver observer, Origin origin) {
        this.observer = observer;
        this.origin = origin;
    }

    public void onConnected(Client client, boolean resumed) {
        observer.emit(events -> events.connected(client, resumed));
    }

    public void onDisconnected(Client client, ReasonCode reason, String cause) {
        observer.reportDiscards();
        observer.emit(events -> events.disconnected(client, reason, cause));
    }

    public void onSubscribed(Client client, Subscription subscription) {
        observer.emit(events -> events.subscribed(
                client, subscription.filter(), subscription.options().qos()));
    }

    public void onUnsubscribed(Client client, String filter) {
        observer.emit(events -> events.unsubscribed(client, filter));
    }

    /** Counts a message from the client, whatever became of it. */
    public void onReceived(MessageView message) {
        receivedMessages++;
        observer.onReceived(message);
    }

    /** Tells whether anything listens to {@link #onPublished}. */
    public boolean wantsMessages() {
        return observer.wantsMessages();
    }

    /** Called before an accepted message is sent on. If a trace covers the message, it gets its id here. */
    public void onPublished(Client client, MessageView message, Routing routing, boolean logged, BrokerTime now) {
        Tracer tracer = observer.tracer();
        if (tracer != null) {
            tracer.recordPublish(message, origin.displayName(), routing, logged);
        }
        Sampler sampler = observer.sampler();
        if (sampler != null) {
            sampledInTick = sampler.offer(message, sampledInTick, now);
        }
        BiConsumer<Client, Message> listener = observer.publishListener();
        if (listener != null) {
            Hooks.call("The publish listener", () -> listener.accept(client, Messages.from(message, now.millis())));
        }
    }

    /** Called when a message has been handed to the client. The packet id is 0 at QoS 0. */
    public void onDelivered(MessageView message, int qos, int packetId, boolean duplicate) {
        sentMessages++;
        observer.onSent(message);
        if (observer.wantsSteps()) {
            traceDelivery(message, qos, packetId, duplicate);
        }
    }

    private void traceDelivery(MessageView message, int qos, int packetId, boolean duplicate) {
        Tracer.Steps steps = trace(message, Fate.DELIVERED, () -> (duplicate ? "again, " : "") + "at QoS " + qos);
        if (steps != null && qos > 0) {
            tracedDeliveries = tracedDeliveries == null ? new HashMap<>() : tracedDeliveries;
            tracedDeliveries.put(packetId, steps);
        }
    }

    /** Called with the client's answer to a delivery. */
    public void onAcknowledged(int ack) {
        if (tracedDeliveries != null) {
            traceAck(tracedDeliveries, ack);
        }
    }

    private void traceAck(Map<Integer, Tracer.Steps> awaited, int ack) {
        Tracer.Steps steps = awaited.remove(Ack.packetId(ack));
        if (steps != null && Ack.isFailure(ack)) {
            steps.record(
                    Fate.REFUSED,
                    "it answered with " + ReasonCode.of(Ack.reasonCode(ack)).describe());
        } else if (steps != null) {
            steps.record(Fate.ACKNOWLEDGED, "");
        }
        tracedDeliveries = awaited.isEmpty() ? null : awaited;
    }

    /** Reports a step that discards nothing. */
    public void onStep(MessageView message, Fate fate, Supplier<String> detail) {
        trace(message, fate, detail);
    }

    /** Reports a message that the client may not publish, or will not get. */
    public void onDiscarded(MessageView message, Discard cause, Supplier<String> detail) {
        onDiscarded(cause);
        if (observer.wantsSteps()) {
            trace(message, Fate.valueOf(cause.name()), detail);
        }
    }

    /** Counts a discarded message whose step has been reported already, or cannot be. */
    public void onDiscarded(Discard cause) {
        observer.onDiscarded(origin.clientId(), cause, 1);
    }

    private Tracer.@Nullable Steps trace(MessageView message, Fate fate, Supplier<String> detail) {
        Tracer tracer = observer.tracer();
        return tracer == null
                ? null
                : tracer.record(
                        origin.kind() == SessionKind.FEED
                                ? FeedEnvelope.open(message).message()
                                : message,
                        origin.displayName(),
                        fate,
                        detail);
    }

    public long receivedMessages() {
        return receivedMessages;
    }

    public long sentMessages() {
        return sentMessages;
    }
}
