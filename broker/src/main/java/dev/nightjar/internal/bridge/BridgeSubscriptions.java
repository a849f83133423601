package dev.nightjar.internal.bridge;

import dev.nightjar.internal.loop.EventLoop;
import dev.nightjar.mqtt.codec.Bytes;
import dev.nightjar.mqtt.codec.ConnAck;
import dev.nightjar.mqtt.codec.DeliveryOptions;
import dev.nightjar.mqtt.codec.MessageView;
import dev.nightjar.mqtt.codec.RetainHandling;
import dev.nightjar.mqtt.codec.SubAck;
import dev.nightjar.mqtt.codec.Subscribe;
import dev.nightjar.mqtt.codec.Subscription;
import dev.nightjar.util.Text;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Subscribes at the remote broker after each connect, reports when the bridge is up, and keeps the retained values of both sides the same. */
final class BridgeSubscriptions {
    private static final Logger LOG = LoggerFactory.getLogger(BridgeSubscriptions.class);

    /** How long subscribing waits for messages that were queued after the connect, besides the older ones. */
    private static final long LONGEST_DRAIN_MILLIS = 2000;

    /** On a link that is never silent, the remote broker is taken to have sent its backlog after this long. */
    private static final long LONGEST_CATCH_UP_MILLIS = 300_000;

    private final BridgeState state;
    private final BridgeConfig config;
    private final RemoteBroker remote;
    private final BridgeLink link;
    private final ConnAck connAck;
    private final Map<Integer, List<Subscription>> unanswered = new HashMap<>();

    /** Null unless retained values travel both ways on some topics. */
    private final @Nullable RetainedConflicts conflicts;

    private @Nullable RetainedResync resync;
    private boolean askedForAll;
    private boolean allGranted = true;

    BridgeSubscriptions(BridgeState state, RemoteBroker remote, BridgeLink link) {
        this.state = state;
        this.remote = remote;
        this.link = link;
        config = state.config();
        connAck = link.connAck();
        conflicts = config.remoteSubscriptions(true).isEmpty() || !link.sendsRetained()
                ? null
                : new RetainedConflicts(link);
    }

    void start() {
        boolean wasSubscribed = remote.isSubscribed();
        if (wasSubscribed) {
            reportUp();
        }
        resync = new RetainedResync(state, link);
        resync.prepare(() -> subscribeToAll(wasSubscribed));
    }

    /** Subscribes even if the remote session has the subscriptions already, because that brings its retained values. */
    private void subscribeToAll(boolean wasSubscribed) {
        if (!wasSubscribed) {
            subscribe(config.remoteSubscriptions(false));
        }
        Runnable rest = () -> {
            if (wasSubscribed) {
                subscribe(config.remoteSubscriptions(false));
            }
            subscribeToTwoWayTopics();
            askedForAll = true;
            finishSubscribing();
        };
        if (!wasSubscribed && config.remoteSubscriptions(true).isEmpty()) {
            rest.run();
        } else {
            afterQueueIsSent(link.outbox().queuedUpTo(), link.steadyMillis() + LONGEST_DRAIN_MILLIS, rest);
        }
    }

    /** Subscribing brings the remote broker's retained values, so newer local ones must have replaced them there first. */
    private void afterQueueIsSent(long oldTail, long deadlineMillis, Runnable task) {
        link.schedule("drain", EventLoop.TICK_MILLIS, () -> {
            if (link.outbox().sentUpTo()
                    >= (link.steadyMillis() < deadlineMillis ? link.outbox().queuedUpTo() : oldTail)) {
                task.run();
            } else {
                afterQueueIsSent(oldTail, deadlineMillis, task);
            }
        });
    }

    /** Under No Local, a Nightjar withholds the retained values that this bridge gave it, so it is first asked without that option. */
    private void subscribeToTwoWayTopics() {
        List<Subscription> requests = config.remoteSubscriptions(true);
        if (connAck.offersVia()) {
            subscribe(requests.stream()
                    .map(request -> new Subscription(request.filter(), false, request.options()))
                    .toList());
            subscribe(requests.stream()
                    .map(request -> new Subscription(request.filter(), true, request.options(), RetainHandling.NEVER))
                    .toList());
        } else {
            subscribe(requests);
        }
    }

    private void subscribe(List<Subscription> requests) {
        if (!requests.isEmpty()) {
            var packet = new Subscribe(link.sparePacketId(), requests);
            unanswered.put(packet.packetId(), requests);
            link.protocol().subscribe(packet, Bytes.NONE);
        }
    }

    void onSubAck(SubAck subAck) {
        for (String refusal :
                subAck.refusals(Objects.requireNonNullElse(unanswered.remove(subAck.packetId()), List.of()))) {
            LOG.warn("On the bridge {}, {}", Text.quote(config.name()), refusal);
            allGranted = false;
        }
        finishSubscribing();
    }

    private void finishSubscribing() {
        if (!askedForAll || !unanswered.isEmpty()) {
            return;
        }
        if (!remote.isSubscribed()) {
            reportUp();
        }
        remote.setSubscribed(allGranted);
        if (config.incomingFilters().isEmpty()) {
            resync = null;
        } else {
            link.afterSilence(() -> onRemoteCaughtUp(true));
            link.schedule("catch up", LONGEST_CATCH_UP_MILLIS, () -> onRemoteCaughtUp(false));
        }
    }

    private void onRemoteCaughtUp(boolean certain) {
        link.stopAwaitingSilence();
        link.cancel("catch up");
        RetainedResync running = resync;
        if (running != null && certain && allGranted && connAck.retainAvailable()) {
            running.afterLateValues(() -> {
                resync = null;
                running.finish(connAck.sessionPresent() && state.hasOneAddress(), connAck.offersVia());
            });
        } else {
            resync = null;
        }
        if (conflicts != null) {
            conflicts.onRemoteCaughtUp();
        }
    }

    private void reportUp() {
        MessageView up = config.state(true);
        link.session().inbound().inject(up);
        if (remote.takesWill() && connAck.retainAvailable()) {
            int qos = Math.min(connAck.maximumQos(), connAck.receiveMaximum() > 1 ? 1 : 0);
            link.publish(up, DeliveryOptions.UNCHANGED, qos, qos == 0 ? 0 : link.sparePacketId(), false);
        }
    }

    /** Tells whether an incoming message only repeats a retained value that this broker has. */
    boolean isRepeat(MessageView message) {
        return message.retain() && resync != null && resync.isRepeat(message);
    }

    void onReceived(MessageView message) {
        if (message.retain() && conflicts != null) {
            conflicts.onReceived(message);
        }
    }

    void onSent(MessageView message, long position) {
        if (message.retain() && resync != null) {
            resync.onSent(message);
        }
        if (message.retain() && conflicts != null) {
            conflicts.onSent(message, position);
        }
    }
}
