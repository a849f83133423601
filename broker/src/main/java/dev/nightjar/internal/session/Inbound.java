package dev.nightjar.internal.session;

import static java.util.Objects.requireNonNull;

import dev.nightjar.admin.Fate;
import dev.nightjar.api.Discard;
import dev.nightjar.api.Limit;
import dev.nightjar.api.ReasonCode;
import dev.nightjar.internal.bridge.TopicMapper;
import dev.nightjar.internal.origin.OwnIds;
import dev.nightjar.internal.queue.SequenceSet;
import dev.nightjar.internal.state.Command;
import dev.nightjar.internal.state.Effect;
import dev.nightjar.internal.time.BrokerTime;
import dev.nightjar.mqtt.codec.Ack;
import dev.nightjar.mqtt.codec.MessageView;
import dev.nightjar.mqtt.codec.Messages;
import dev.nightjar.mqtt.codec.PacketIds;
import dev.nightjar.mqtt.codec.PacketType;
import dev.nightjar.mqtt.codec.ProtocolViolation;
import dev.nightjar.mqtt.codec.PublishDecoder;
import dev.nightjar.mqtt.codec.Reader;
import dev.nightjar.mqtt.codec.Version;
import dev.nightjar.mqtt.io.TrafficCounters;
import dev.nightjar.mqtt.session.Aliases;
import dev.nightjar.mqtt.topic.Topic;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** What a client publishes: checks each message, sends it straight on or through the commit log, and acknowledges it. */
final class Inbound {

    private final Session session;
    private final Connection connection;
    private final Loop loop;
    /** The QoS 2 messages that await their PUBREL. */
    private final PacketIds unreleased;

    private final int mostUnreleased;
    private final Rate[] rates;
    private final FanOutAccount fanOut;

    /** Null where the listener has none. */
    private final @Nullable Restrictions restrictions;

    private @Nullable PublisherPace pace;
    /** The program hears what became of each of its messages, at any QoS. */
    private final boolean givesReceipts;

    private long messages;
    private int sampledInTick;
    private @Nullable Aliases aliases;
    private int unansweredCommands;
    private @Nullable Signal allAnswered;

    Inbound(Session session, byte[] unreleasedIds) {
        this.session = session;
        connection = session.connection;
        loop = session.loop;
        fanOut = new FanOutAccount(loop);
        restrictions =
                connection.access.restrictions().equals(Restrictions.NONE) ? null : connection.access.restrictions();
        givesReceipts = connection.access.inProcess() && session.duties == null;
        unreleased = PacketIds.of(unreleasedIds);
        rates = connection.access.quotas().publishRates(loop.steadyMillis);
        // A client's quota starts afresh with each connection.
        mostUnreleased = session.version == Version.V5 && !connection.access.inProcess()
                ? (int) loop.engine.settings.limit(Limit.RECEIVE_MAXIMUM) + unreleased.size()
                : PacketIds.COUNT;
    }

    /** Handles a PUBLISH, or pauses the connection and returns false to get it again. */
    boolean onPublish(int firstByte, Reader body) {
        PublishDecoder decoder = loop.decoder;
        MessageView message = decoder.read(firstByte, body, session.version);
        int qos = message.qos();
        int packetId = qos == 0 && givesReceipts ? receiptId() : decoder.packetId();
        if (decoder.hasAlias()) {
            resolveAlias(decoder.alias(), message);
        }
        if (session.duties != null && !session.duties.letsIn(requireNonNull(session.crossing), message)) {
            acknowledge(message, packetId, ReasonCode.SUCCESS);
            return true;
        }
        Topic topic = loop.router.select(message);
        if (qos == 2 && !isNew(packetId)) {
            return onRepeat(message, packetId);
        }
        if (restrictions != null && !restrictions.admits(message, session.version)) {
            session.outbox.discard(Discard.TOO_LARGE, 1);
            trace(message, Fate.TOO_LARGE, () -> "its payload exceeds the listener's limit");
            acknowledge(message, packetId, ReasonCode.IMPLEMENTATION_SPECIFIC_ERROR);
            return true;
        }
        if (!session.permissions.mayPublish(topic, qos, message.retain())) {
            forbid(message, topic, packetId);
            return true;
        }
        return route(message, packetId);
    }

    private void forbid(MessageView message, Topic topic, int packetId) {
        session.outbox.discard(Discard.NOT_AUTHORIZED, 1);
        trace(
                message,
                Fate.NOT_AUTHORIZED,
                () -> "it may not publish here: "
                        + session.permissions.whyNotPublish(topic, message.qos(), message.retain()));
        acknowledge(message, packetId, ReasonCode.NOT_AUTHORIZED);
    }

    /** Sends a permitted message straight on or through the log, unless that way is crowded. */
    private boolean route(MessageView message, int packetId) {
        Router router = loop.router;
        boolean logged = needsLog(message, message.qos());
        boolean heard = logged ? mayBeHeardThroughLog(message.qos()) : router.match();
        logged = logged || router.isAwaited() || isTracedToSomeoneAway(message);
        if (logged
                ? connection.waitsAt(loop.engine.toLog)
                : router.crossesLoops() && connection.waitsAt(loop.engine.toOtherLoops)) {
            return false;
        }
        if (loop.pacer.isFull() && fanOut.holdsBack(connection, logged)) {
            return false;
        }
        loop.decoder.accept(loop.nowMillis);
        if (session.crossing == null) {
            publish(message, packetId, logged);
        } else {
            publishAcross(session.crossing, message, packetId, logged);
        }
        // Only a server may say that nobody subscribes.
        acknowledge(
                message,
                packetId,
                heard || session.duties != null ? ReasonCode.SUCCESS : ReasonCode.NO_MATCHING_SUBSCRIBERS);
        return true;
    }

    /** Only the program is told here that nobody subscribes. In a cluster, the log's answer says so. */
    private boolean mayBeHeardThroughLog(int qos) {
        Router router = loop.router;
        return !givesReceipts || router.isInCluster() || router.match() || router.isQueued(qos);
    }

    /** Only the state machine can tell a trace who is away. */
    private boolean isTracedToSomeoneAway(MessageView message) {
        return loop.tracer != null && loop.router.isHeld() && loop.tracer.covers(message);
    }

    private void publishAcross(TopicMapper crossing, MessageView message, int packetId, boolean logged) {
        MessageView entered = crossing.enter(message);
        if (entered != null) {
            publish(entered, packetId, logged);
            if (session.duties != null && entered.retain()) {
                session.duties.receivedRetained(entered);
            }
        }
        crossing.entered();
    }

    private boolean needsLog(MessageView message, int qos) {
        Router router = loop.router;
        // Once one message is in the log, the later ones follow it there, which keeps their order.
        return connection.replies.isWaiting()
                || message.retain()
                || (qos == 2 && session.durable)
                || router.isQueued(qos)
                // This node may not have heard yet of a subscription that another has acknowledged.
                || (router.isInCluster() && (qos > 0 || givesReceipts));
    }

    /** Lets the state machine refuse a QoS 0 message too. The program uses only the lower half of the packet ids. */
    private int receiptId() {
        return (int) (messages & 0x7FFF) | 0x8000;
    }

    private void trace(MessageView message, Fate fate, Supplier<String> detail) {
        if (loop.tracer != null) {
            loop.tracer.note(message, OwnIds.shown(session.origin.clientId()), fate, detail);
        }
    }

    private void tracePublished(MessageView message) {
        trace(message, Fate.PUBLISHED, () -> "at QoS " + message.qos());
        if (!loop.router.isWanted()) {
            trace(message, Fate.NO_SUBSCRIBER, () -> "no subscription matches the topic");
        }
    }

    private void publish(MessageView message, int packetId, boolean logged) {
        if (loop.tracer != null) {
            tracePublished(message);
        }
        if (loop.sampler != null) {
            sampledInTick = loop.sampler.offer(message, sampledInTick, new BrokerTime(loop.nowMillis, loop.wallMillis));
        }
        if (loop.engine.hooks.hearsMessages()) {
            loop.engine.hooks.published(session.permissions.client(), Messages.from(message, loop.nowMillis));
        }
        if (message.qos() == 2) {
            unreleased.add(packetId);
        }
        if (logged) {
            log(message, packetId);
        } else {
            fanOut.publishedDirectly(loop.router.matchedDeliveries());
            loop.router.publish(session.origin, message);
        }
        if (!connection.isEnding() && !connection.link.isShared()) {
            pace().published(message);
        }
    }

    /** Many clients never publish, so it is made when it is needed. */
    private PublisherPace pace() {
        if (pace == null) {
            pace = new PublisherPace(connection, session.origin.clientId());
        }
        return pace;
    }

    /** Ends the handling of a PUBLISH, which counts against the rates whatever became of it. */
    private void acknowledge(MessageView message, int packetId, ReasonCode reason) {
        int qos = message.qos();
        messages++;
        TrafficCounters total = loop.buffers.traffic;
        total.messagesIn++;
        total.payloadBytesIn += message.payloadLength();
        for (Rate rate : rates) {
            long waitMillis = rate.spend(loop.steadyMillis);
            if (waitMillis > 0) {
                connection.pauseFor(waitMillis);
            }
        }
        if (qos > 0 || givesReceipts) {
            connection.replies.send(Ack.of(qos < 2 ? PacketType.PUBACK : PacketType.PUBREC, packetId, reason));
        }
    }

    private void resolveAlias(int alias, MessageView message) {
        if (aliases == null) {
            aliases = new Aliases((int) loop.engine.settings.limit(Limit.TOPIC_ALIASES), loop.memory);
        }
        aliases.resolve(alias, message);
    }

    private boolean isNew(int packetId) {
        if (unreleased.contains(packetId)) {
            return false;
        }
        if (unreleased.size() >= mostUnreleased) {
            throw new ProtocolViolation(
                    ReasonCode.RECEIVE_MAXIMUM_EXCEEDED, "it has more than " + mostUnreleased + " QoS 2 messages open");
        }
        return true;
    }

    /** Acknowledges again without delivering again [MQTT-4.3.3-10], once it is known that the first was not refused. */
    private boolean onRepeat(MessageView message, int packetId) {
        if (unansweredCommands == 0) {
            acknowledge(message, packetId, ReasonCode.SUCCESS);
            return true;
        }
        if (allAnswered == null) {
            allAnswered = new Signal();
        }
        boolean paused = connection.waitFor(allAnswered);
        return !paused;
    }

    void log(MessageView message, int packetId) {
        boolean begins = loop.commands.publish(session.origin, message, packetId);
        fanOut.logged(message, begins);
        if (begins) {
            unansweredCommands++;
            connection.replies.expect(answer -> onPublished((Effect.Published) answer));
        }
    }

    private void onPublished(Effect.Published answer) {
        unreleased.removeAll(answer.refused());
        fanOut.answeredOneOf(unansweredCommands);
        if (--unansweredCommands == 0 && allAnswered != null) {
            allAnswered.fire();
            allAnswered = null;
        }
    }

    void onRelease(int packetId) {
        boolean known = unreleased.remove(packetId);
        if (known && session.durable) {
            Command.ReleasePacketIds release = connection.replies.extend(
                    Command.ReleasePacketIds.class,
                    session.origin,
                    origin -> new Command.ReleasePacketIds(origin, new SequenceSet()));
            release.packetIds().add(packetId, packetId + 1L);
        }
        connection.replies.send(Ack.of(
                PacketType.PUBCOMP, packetId, known ? ReasonCode.SUCCESS : ReasonCode.PACKET_IDENTIFIER_NOT_FOUND));
    }

    void forgetUnreleased() {
        if (unreleased.size() > 0) {
            var all = new SequenceSet();
            all.add(1, PacketIds.COUNT + 1L);
            unreleased.removeAll(PacketIds.of(unreleased.toBytes()));
            connection.replies.submit(new Command.ReleasePacketIds(session.origin, all), 0, answer -> {});
        }
    }

    long messages() {
        return messages;
    }

    int awaitingRelease() {
        return unreleased.size();
    }

    long heldBytes() {
        return aliases == null ? 0 : aliases.bytes();
    }

    void close() {
        if (pace != null) {
            pace.resume();
        }
        fanOut.releaseAll();
        loop.memory.add(-heldBytes());
        aliases = null;
    }
}
