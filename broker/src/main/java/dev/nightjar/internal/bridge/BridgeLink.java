package dev.nightjar.internal.bridge;

import dev.nightjar.api.ReasonCode;
import dev.nightjar.internal.connection.PacketChannel;
import dev.nightjar.internal.delivery.Outbox;
import dev.nightjar.internal.loop.CommandBuffer;
import dev.nightjar.internal.loop.EventLoop;
import dev.nightjar.internal.session.Session;
import dev.nightjar.internal.state.Command;
import dev.nightjar.mqtt.client.ClientProtocol;
import dev.nightjar.mqtt.codec.Ack;
import dev.nightjar.mqtt.codec.ConnAck;
import dev.nightjar.mqtt.codec.DeliveryOptions;
import dev.nightjar.mqtt.codec.MessageView;
import dev.nightjar.mqtt.codec.PacketIds;
import dev.nightjar.mqtt.codec.PacketType;
import java.util.HashMap;
import java.util.Map;

/** Both ends of a connected bridge, for the parts that act on them: the local session and the connection to the remote broker. */
final class BridgeLink {
    private static final long PING_SPACING_MILLIS = 100;
    private static final int SILENT_PINGS = 3;

    private final BridgeConfig config;
    private final EventLoop loop;
    private final CommandBuffer commands;
    private final PacketChannel channel;
    private final ClientProtocol protocol;
    private final Session session;
    private final Map<String, EventLoop.Timer> timers = new HashMap<>();
    private int controlPackets;
    private long arrivals;

    BridgeLink(BridgeState state, PacketChannel channel, ClientProtocol protocol, Session session) {
        this.channel = channel;
        this.protocol = protocol;
        this.session = session;
        config = state.config();
        loop = state.loop().eventLoop();
        commands = state.loop().commands();
    }

    Session session() {
        return session;
    }

    Outbox outbox() {
        return session.outbox();
    }

    ClientProtocol protocol() {
        return protocol;
    }

    ConnAck connAck() {
        return protocol.connAck();
    }

    long steadyMillis() {
        return loop.steadyMillis();
    }

    void countArrival() {
        arrivals++;
    }

    /** Returns how many messages have come on this connection, whatever became of them. */
    long arrivals() {
        return arrivals;
    }

    boolean hasWaitingPackets() {
        return channel.hasWaitingPackets();
    }

    /** Runs a task once the commit log has answered everything that has been published here so far. */
    void afterCommits(Runnable task) {
        channel.connection().replies().afterAnswers(task);
    }

    /** Runs a task on the event loop, unless the connection is ending by then. Any thread may call this. */
    void execute(Runnable task) {
        loop.execute(() -> channel.connection().guarded(task));
    }

    /** Sets a timer. Cancelling its name stops only the latest timer of that name. */
    void schedule(String name, long millis, Runnable task) {
        if (!channel.connection().isEnding()) {
            timers.put(name, loop.schedule(millis, () -> channel.connection().guarded(task)));
        }
    }

    void cancel(String name) {
        loop.cancel(timers.get(name));
    }

    void cancelTimers() {
        timers.values().forEach(loop::cancel);
    }

    /** Sends a message, and tells whether it fits the remote broker's Maximum Packet Size. */
    boolean publish(MessageView message, DeliveryOptions options, int qos, int packetId, boolean duplicate) {
        return protocol.publish(message, options, qos, packetId, duplicate, loop.nowMillis());
    }

    void sendPubrel(long position) {
        channel.connection()
                .replies()
                .send(Ack.of(PacketType.PUBREL, PacketIds.forNumber(position), ReasonCode.SUCCESS));
    }

    /** Returns an id for a packet that is no delivery. Deliveries take theirs from their queue positions, so those half the range away are free. */
    int sparePacketId() {
        return PacketIds.forNumber(outbox().sentUpTo() + PacketIds.COUNT / 2 + controlPackets++);
    }

    boolean sendsRetained() {
        return config.retains() && connAck().retainAvailable();
    }

    /** Queues a topic's retained value, or its deletion, for the remote broker. */
    void sendRetainedValue(String topic) {
        if (sendsRetained()) {
            commands.add(new Command.QueueRetained(session.origin(), topic), topic.length());
        }
    }

    /** Pings for as long as the connection lasts, if it has a keep-alive. */
    void keepPinging() {
        if (connAck().keepAliveSeconds() > 0) {
            schedule("ping", 750L * connAck().keepAliveSeconds(), () -> {
                protocol.ping(() -> {});
                keepPinging();
            });
        }
    }

    /**
     * Runs a task once the remote broker has sent all that it had queued. MQTT does not mark that, but a broker that has more sends it
     * as soon as it gets acknowledgements. So it shows in a few pings that follow those, and during which no message comes.
     */
    void afterSilence(Runnable task) {
        awaitSilence(SILENT_PINGS, task);
    }

    void stopAwaitingSilence() {
        cancel("silence");
    }

    private void awaitSilence(int pingsLeft, Runnable task) {
        schedule(
                "silence",
                PING_SPACING_MILLIS,
                () -> afterCommits(() -> {
                    long before = arrivals;
                    protocol.ping(() -> {
                        boolean silent = before == arrivals && !hasWaitingPackets();
                        if (silent && pingsLeft == 1) {
                            task.run();
                        } else {
                            awaitSilence(silent ? pingsLeft - 1 : SILENT_PINGS, task);
                        }
                    });
                }));
    }
}
