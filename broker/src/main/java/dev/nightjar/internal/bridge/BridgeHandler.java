package dev.nightjar.internal.bridge;

import static java.util.Objects.requireNonNull;

import dev.nightjar.api.Client;
import dev.nightjar.api.Limit;
import dev.nightjar.api.ReasonCode;
import dev.nightjar.internal.connection.PacketChannel;
import dev.nightjar.internal.connection.PacketHandler;
import dev.nightjar.internal.delivery.Outbox;
import dev.nightjar.internal.loop.Ending;
import dev.nightjar.internal.loop.EventLoop;
import dev.nightjar.internal.origin.Origin;
import dev.nightjar.internal.origin.SessionKind;
import dev.nightjar.internal.permissions.Permissions;
import dev.nightjar.internal.publish.PublishPolicy;
import dev.nightjar.internal.session.Session;
import dev.nightjar.internal.session.SessionClient;
import dev.nightjar.internal.session.Settings;
import dev.nightjar.internal.state.Command;
import dev.nightjar.mqtt.client.ClientProtocol;
import dev.nightjar.mqtt.codec.Ack;
import dev.nightjar.mqtt.codec.Bytes;
import dev.nightjar.mqtt.codec.ConnAck;
import dev.nightjar.mqtt.codec.Connect;
import dev.nightjar.mqtt.codec.ConnectRequest;
import dev.nightjar.mqtt.codec.DeliveryOptions;
import dev.nightjar.mqtt.codec.Disconnect;
import dev.nightjar.mqtt.codec.MessageView;
import dev.nightjar.mqtt.codec.PacketIds;
import dev.nightjar.mqtt.codec.Property;
import dev.nightjar.mqtt.codec.PublishDecoder;
import dev.nightjar.mqtt.codec.Reader;
import dev.nightjar.mqtt.codec.SubAck;
import dev.nightjar.mqtt.codec.Via;
import dev.nightjar.mqtt.codec.Will;
import dev.nightjar.mqtt.codec.Writer;
import dev.nightjar.mqtt.io.Link;
import dev.nightjar.mqtt.session.Aliases;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * One connection of a bridge. Towards the remote broker it is an MQTT client, and here it is the user of a durable {@link Session}:
 * what arrives is published, and what the session delivers is sent on under the session's packet ids.
 */
final class BridgeHandler implements PacketHandler, ClientProtocol.Listener, SessionClient {
    private static final PublishPolicy POLICY = new PublishPolicy(PacketIds.COUNT, false, false, true);

    /** Follows the life of the connection. */
    interface Listener {
        /** Returns why the connection should end although it was accepted, if it should. */
        Optional<Ending> onConnAck(ConnAck connAck);

        void onOpened(Session session);

        void onClosed(Ending why);
    }

    /** The parts that exist once the session is open. */
    private record Open(
            BridgeLink link, TopicMapper mapper, BridgeRefusals refusals, BridgeSubscriptions subscriptions) {}

    private final BridgeState state;
    private final RemoteBroker remote;
    private final PacketChannel channel;
    private final Listener listener;
    private final EventLoop loop;
    private final ClientProtocol protocol;
    private final PublishDecoder decoder = new PublishDecoder(false);
    private @Nullable Open open;

    private BridgeHandler(BridgeState state, RemoteBroker remote, PacketChannel channel, Listener listener) {
        this.state = state;
        this.remote = remote;
        this.channel = channel;
        this.listener = listener;
        loop = state.loop().eventLoop();
        protocol = new ClientProtocol(
                connectRequest(state.config(), state.loop().settings(), remote),
                channel.output(),
                decoder,
                new Aliases(0, state.loop().buffers().memory()),
                this);
    }

    /** Sends the CONNECT on a link that has just been opened. */
    static PacketChannel start(BridgeState state, RemoteBroker remote, Link link, Listener listener) {
        // Messages past this broker's limit are discarded one by one, rather than ending the connection each time.
        var channel = new PacketChannel(state.loop(), link, new Reader(), Connect.LARGEST_PACKET);
        channel.start(new BridgeHandler(state, remote, channel, listener));
        return channel;
    }

    private static ConnectRequest connectRequest(BridgeConfig config, Settings settings, RemoteBroker remote) {
        Writer properties =
                Via.offer().property(Property.RECEIVE_MAXIMUM).u16((int) settings.limit(Limit.RECEIVE_MAXIMUM));
        if (!config.cleanSession()) {
            properties.property(Property.SESSION_EXPIRY).u32(Connect.FOREVER);
        }
        if (settings.limit(Limit.PACKET_BYTES) != Connect.LARGEST_PACKET) {
            properties.property(Property.MAXIMUM_PACKET_SIZE).u32(settings.limit(Limit.PACKET_BYTES));
        }
        return new ConnectRequest(
                config.version(),
                remote.takesBridgeBit(),
                config.clientId(),
                config.cleanSession(),
                config.keepAliveSeconds(),
                properties.toBytes(),
                remote.takesWill() ? config.state(false) : null,
                config.username(),
                config.password());
    }

    @Override
    public boolean onPacket(int firstByte, Reader body) {
        boolean handled = protocol.onPacket(firstByte, body, loop.nowMillis());
        // An idle bridge must not keep its last packet in memory.
        body.over(Bytes.NONE, 0, 0);
        decoder.release();
        return handled;
    }

    @Override
    public void onConnAck(ConnAck connAck) {
        listener.onConnAck(connAck).ifPresentOrElse(channel.connection()::end, () -> openSession(connAck));
    }

    private void openSession(ConnAck connAck) {
        BridgeConfig config = state.config();
        var origin = new Origin(channel.connection().id(), config.sessionId(), SessionKind.BRIDGE);
        var command = new Command.OpenSession(
                origin,
                null,
                null,
                false,
                Connect.FOREVER,
                connAck.receiveMaximum(),
                false,
                new Will(config.state(false).record(), 0, -1),
                null);
        var client = new Client(
                origin.clientId(),
                null,
                null,
                channel.link().address(),
                config.version().level(),
                null);
        channel.cancelTimeout();
        state.loop()
                .openSession(
                        channel.connection(),
                        new Session.Request(command, Permissions.trusted(client), POLICY),
                        this,
                        this::onOpened);
    }

    private void onOpened(Session session) {
        ConnAck connAck = protocol.connAck();
        var link = new BridgeLink(state, channel, protocol, session);
        var mapper = new TopicMapper(
                state.config().topics(), connAck.offersVia() ? state.engine().via() : null, link.sendsRetained());
        open = new Open(link, mapper, new BridgeRefusals(state, link), new BridgeSubscriptions(state, remote, link));
        channel.startKeepAlive(connAck.keepAliveSeconds());
        listener.onOpened(session);
        if (connAck.sessionPresent()) {
            // A QoS 2 exchange that was finished at another address would leave its id open here, to swallow a later
            // message.
            remote.openExchanges()
                    .filter(position -> position < session.outbox().sentUpTo())
                    .forEach(link::sendPubrel);
        }
        open.refusals.start();
        link.keepPinging();
        open.subscriptions.start();
    }

    private Open open() {
        return requireNonNull(open);
    }

    @Override
    public boolean onPublish(MessageView message, int packetId) {
        Open parts = open();
        Session session = parts.link.session();
        parts.link.countArrival();
        boolean wanted = parts.refusals.admit(parts.mapper, message) && !parts.subscriptions.isRepeat(message);
        MessageView mapped = wanted ? parts.mapper.enter(message) : null;
        boolean handled = true;
        if (mapped == null) {
            session.skip(message, packetId, ReasonCode.SUCCESS);
        } else {
            handled = session.publish(mapped, packetId);
            if (handled) {
                parts.subscriptions.onReceived(mapped);
            }
        }
        parts.mapper.releaseEntered();

        return handled;
    }

    @Override
    public void acknowledge(int ack) {
        // A client may not answer 0x10, so that becomes Success. If the store is full, disconnecting makes the
        // remote broker send the message again, whereas a refusal would make it drop the message.
        boolean unmatched = Ack.reasonCode(ack) == ReasonCode.NO_MATCHING_SUBSCRIBERS.code();
        if (!channel.endsInsteadOfRefusing(ack)) {
            protocol.acknowledge(unmatched ? Ack.of(Ack.type(ack), Ack.packetId(ack), ReasonCode.SUCCESS) : ack);
        }
    }

    @Override
    public Result send(
            MessageView message, DeliveryOptions options, int qos, int packetId, boolean duplicate, long position) {
        Open parts = open();
        MessageView mapped = parts.mapper.leave(message);
        Result result = mapped == null
                ? Result.UNMAPPED
                : parts.refusals.send(mapped, options, qos, packetId, duplicate, position);
        if (result == Result.SENT) {
            parts.subscriptions.onSent(message, position);
        }
        parts.mapper.releaseLeft();
        return result;
    }

    @Override
    public void onAck(int ack) {
        if (!open().refusals.takeIfRefusal(ack)) {
            open().link.session().acknowledge(ack);
        }
    }

    @Override
    public void onSubAck(SubAck subAck) {
        open().subscriptions.onSubAck(subAck);
    }

    @Override
    public void onDisconnect(Disconnect packet) {
        channel.connection().end(Ending.of(packet, "the remote broker"));
    }

    @Override
    public boolean isEstablished() {
        return open != null;
    }

    @Override
    public boolean hasRoom() {
        return channel.output().hasRoom();
    }

    @Override
    public int maximumQos() {
        return protocol.connAck().maximumQos();
    }

    @Override
    public long sentBytes() {
        return channel.output().sentBytes();
    }

    @Override
    public Traffic traffic() {
        return channel.traffic();
    }

    @Override
    public void onEnding(Ending why) {
        if (open != null) {
            open.link.cancelTimers();
            open.refusals.onEnding(why);
            Outbox outbox = open.link.outbox();
            remote.setOpenExchanges(outbox.oldestInFlightAtQos2(), outbox.sentUpTo());
        }
    }

    @Override
    public void sendLastPacket(Ending why) {
        if (open != null) {
            protocol.disconnectWithWill(why.cause());
        }
    }

    @Override
    public void onClosed(Ending why) {
        listener.onClosed(why);
    }
}
