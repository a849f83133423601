package dev.nightjar.internal.publish;

import static java.util.Objects.requireNonNull;

import dev.nightjar.api.Discard;
import dev.nightjar.api.Interceptor;
import dev.nightjar.api.ReasonCode;
import dev.nightjar.internal.loop.Connection;
import dev.nightjar.internal.loop.Latch;
import dev.nightjar.internal.loop.ReplyQueue;
import dev.nightjar.internal.observe.SessionObserver;
import dev.nightjar.internal.origin.Origin;
import dev.nightjar.internal.permissions.Permissions;
import dev.nightjar.internal.queue.SequenceSet;
import dev.nightjar.internal.state.Command;
import dev.nightjar.internal.state.Effect;
import dev.nightjar.mqtt.codec.Ack;
import dev.nightjar.mqtt.codec.Bytes;
import dev.nightjar.mqtt.codec.MessageView;
import dev.nightjar.mqtt.codec.PacketIds;
import dev.nightjar.mqtt.codec.PacketType;
import dev.nightjar.mqtt.codec.ProtocolViolation;
import dev.nightjar.mqtt.topic.Topic;
import dev.nightjar.util.Text;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What one session publishes. Each message is authorised, sent straight to its subscribers or through the commit log, and acknowledged. */
public final class Inbound {
    private static final Logger LOG = LoggerFactory.getLogger(Inbound.class);

    private final PublishServices services;
    private final Router router;
    private final Connection connection;
    private final ReplyQueue replies;
    private final Origin origin;
    private final Permissions permissions;
    private final SessionObserver observer;
    private final PublishPolicy policy;
    private final @Nullable Interceptor interceptor;
    private final boolean pausesForSubscribers;
    private final boolean durable;
    private final PacketIds awaitingPubrel;
    private final int mostAwaitingPubrel;
    private final FanOutAccount fanOut;

    /** Made at the first publish, since many clients never publish. */
    private @Nullable PublisherThrottle throttle;

    /** The packet ids of the refusals that no rule explains, until they are sent. Null before the first. */
    private @Nullable PacketIds lackingRule;

    private int unansweredCommands;
    private @Nullable Latch allAnswered;

    public Inbound(
            PublishServices services,
            Connection connection,
            Origin origin,
            Permissions permissions,
            SessionObserver observer,
            PublishPolicy policy,
            Effect.SessionOpened opened) {
        this.services = services;
        this.connection = connection;
        this.origin = origin;
        this.permissions = permissions;
        this.observer = observer;
        this.policy = policy;
        router = services.router();
        replies = connection.replies();
        durable = opened.durable();
        interceptor = services.interceptor();
        pausesForSubscribers = policy.pausesForSubscribers();
        awaitingPubrel = PacketIds.of(
                opened.resumed() == null ? Bytes.NONE : opened.resumed().awaitingPubrel());
        mostAwaitingPubrel = Math.min(PacketIds.COUNT, policy.receiveMaximum() + awaitingPubrel.size());
        fanOut = new FanOutAccount(services.loop(), router, services.fanOutLimiter());
    }

    /** Takes a message, or pauses the connection and returns false to get it again. It is acknowledged unless its packet id is 0. */
    public boolean publish(MessageView message, int packetId) {
        Topic topic = router.select(message);
        if (isDuplicate(message, packetId)) {
            return acknowledgeDuplicate(message, packetId);
        }
        if (message.qos() == 2) {
            checkReceiveMaximum();
        }
        if (!permissions.mayPublish(topic, message.qos(), message.retain())) {
            forbid(message, topic, packetId);
            return true;
        }
        boolean logged = needsLog(message, packetId);
        if (mustWait(message, logged)) {
            return false;
        }
        if (interceptor == null) {
            route(message, packetId, logged);
        } else {
            intercept(message, packetId);
        }
        return true;
    }

    private boolean needsLog(MessageView message, int packetId) {
        return replies.isWaiting() // Once one message is in the log, later ones follow it there, to keep their order.
                || message.retain()
                || (message.qos() == 2 && durable)
                || router.isQueued(message.qos())
                || router.hasPendingSubscribers()
                // This node may not know yet of a subscription that another node has acknowledged.
                || (router.isInCluster() && packetId != 0);
    }

    /** Tells whether the way that the selected message takes is full, and if so pauses the connection. */
    private boolean mustWait(MessageView message, boolean logged) {
        boolean gateClosed = logged
                ? connection.waitsAt(services.toLog(), message.recordSize())
                : router.hasSubscribersOnOtherLoops()
                        && connection.waitsAt(services.toOtherLoops(), message.recordSize());
        return gateClosed || fanOut.mustWait(connection, logged);
    }

    private void route(MessageView message, int packetId, boolean logged) {
        boolean matched = router.hasConnectedSubscribers() || (logged && mayMatchInLog(message));
        if (observer.wantsMessages()) {
            observer.onPublished(
                    permissions.client(),
                    message,
                    router,
                    logged,
                    services.loop().now());
        }
        if (message.qos() == 2) {
            awaitingPubrel.add(packetId);
        }
        if (logged) {
            appendToLog(message, packetId);
        } else {
            fanOut.addDirect();
            router.publish(origin, message);
        }
        if (pausesForSubscribers && !connection.isEnding()) {
            throttle().onPublished(message);
        }
        acknowledge(message, packetId, matched ? ReasonCode.SUCCESS : ReasonCode.NO_MATCHING_SUBSCRIBERS);
    }

    /** In a cluster only the state machine knows every subscriber, so its answer corrects the acknowledgement. */
    private boolean mayMatchInLog(MessageView message) {
        return !policy.alwaysReportsUnmatched() || router.isInCluster() || router.isQueued(message.qos());
    }

    private void appendToLog(MessageView message, int packetId) {
        boolean beginsCommand = services.commands().publish(origin, message, packetId);
        fanOut.addLogged(message, beginsCommand);
        if (beginsCommand) {
            unansweredCommands++;
            replies.expect(answer -> onCommitted((Effect.Published) answer));
        }
    }

    private void onCommitted(Effect.Published answer) {
        awaitingPubrel.removeAll(answer.refused());
        fanOut.onAnswered(unansweredCommands);
        if (--unansweredCommands == 0 && allAnswered != null) {
            allAnswered.open();
            allAnswered = null;
        }
    }

    /** Ends the handling of a message. If that takes the commit log, the acknowledgement waits in the reply queue. */
    public void acknowledge(MessageView message, int packetId, ReasonCode reason) {
        observer.onReceived(message);
        if (packetId != 0) {
            replies.send(Ack.forPublish(message.qos(), packetId, reason));
        }
    }

    /** Tells, once, whether the message with a packet id was refused because no access rule matched. */
    public boolean wasRefusedForLackOfRule(int packetId) {
        return lackingRule != null && lackingRule.remove(packetId);
    }

    private void forbid(MessageView message, Topic topic, int packetId) {
        if ((packetId != 0 || lackingRule == null)
                && permissions.lacksRuleToPublish(topic, message.qos(), message.retain())) {
            if (lackingRule == null) { // Once for a connection, since only MQTT 5 at QoS 1 or 2 can tell the client.
                LOG.info(
                        "Refused what {} published to {}: no rule matched",
                        connection.endpoint().describe(),
                        Text.quote(topic.name()));
                lackingRule = new PacketIds();
            }
            lackingRule.add(packetId);
        }
        observer.onDiscarded(
                message,
                Discard.NOT_AUTHORIZED,
                () -> "it may not publish here: " + permissions.whyNotPublish(topic, message.qos(), message.retain()));
        acknowledge(message, packetId, ReasonCode.NOT_AUTHORIZED);
    }

    private void intercept(MessageView message, int packetId) {
        Interception result = Interception.run(
                requireNonNull(interceptor),
                permissions,
                message,
                services.packetLimit(),
                services.loop().nowMillis());
        MessageView replacement = result.message();
        if (replacement != null) {
            router.select(replacement);
            boolean logged = needsLog(replacement, packetId);
            // The interceptor must not run twice, so this message goes on, and only the next one waits.
            mustWait(replacement, logged);
            route(replacement, packetId, logged);
            return;
        }
        if (result.failed() && packetId != 0 && !policy.canBeRefused()) {
            throw new ProtocolViolation(ReasonCode.IMPLEMENTATION_SPECIFIC_ERROR, "the interceptor failed");
        }
        if (!result.failed() && message.qos() == 2) {
            awaitingPubrel.add(packetId);
        }
        observer.onDiscarded(
                message,
                Discard.INTERCEPTED,
                () -> result.failed() ? "the interceptor failed" : "the interceptor dropped it");
        acknowledge(
                message,
                packetId,
                result.failed() ? ReasonCode.IMPLEMENTATION_SPECIFIC_ERROR : ReasonCode.NO_MATCHING_SUBSCRIBERS);
    }

    /** Publishes a message of the broker's own in this session's name, through the log and without any check or acknowledgement. */
    public void inject(MessageView message) {
        router.select(message);
        appendToLog(message, 0);
    }

    private PublisherThrottle throttle() {
        if (throttle == null) {
            throttle = new PublisherThrottle(
                    services.loop(), router, services.backpressure(), connection, origin.clientId());
        }
        return throttle;
    }

    /** Tells whether a message repeats a QoS 2 message that was already taken. */
    public boolean isDuplicate(MessageView message, int packetId) {
        return message.qos() == 2 && awaitingPubrel.contains(packetId);
    }

    private void checkReceiveMaximum() {
        if (awaitingPubrel.size() >= mostAwaitingPubrel) {
            throw new ProtocolViolation(
                    ReasonCode.RECEIVE_MAXIMUM_EXCEEDED,
                    "it has more than " + mostAwaitingPubrel + " QoS 2 messages open");
        }
    }

    /** Acknowledges again without delivering again [MQTT-4.3.3-10], once it is known that the first copy was not refused. */
    private boolean acknowledgeDuplicate(MessageView message, int packetId) {
        if (unansweredCommands == 0) {
            acknowledge(message, packetId, ReasonCode.SUCCESS);
            return true;
        }
        if (allAnswered == null) {
            allAnswered = new Latch();
        }
        return !connection.waitFor(allAnswered);
    }

    public void onPubrel(int packetId) {
        boolean known = awaitingPubrel.remove(packetId);
        if (known && durable) {
            replies.extend(
                            Command.ReleasePacketIds.class,
                            origin,
                            own -> new Command.ReleasePacketIds(own, new SequenceSet()))
                    .packetIds()
                    .add(packetId, packetId + 1L);
        }
        replies.send(Ack.of(
                PacketType.PUBCOMP, packetId, known ? ReasonCode.SUCCESS : ReasonCode.PACKET_IDENTIFIER_NOT_FOUND));
    }

    /** Frees every packet id that awaits its PUBREL, because the client has lost its session state and will use them again. */
    public void releaseAllPacketIds() {
        if (awaitingPubrel.size() > 0) {
            var all = new SequenceSet();
            all.add(1, PacketIds.COUNT + 1L);
            awaitingPubrel.removeAll(PacketIds.of(awaitingPubrel.toBytes()));
            replies.submit(new Command.ReleasePacketIds(origin, all), 0, answer -> {});
        }
    }

    public int awaitingPubrelCount() {
        return awaitingPubrel.size();
    }

    public void close() {
        if (throttle != null) {
            throttle.resume();
        }
        fanOut.onAnswered(1);
    }
}
