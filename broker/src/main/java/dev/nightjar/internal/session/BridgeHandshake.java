package dev.nightjar.internal.session;

import dev.nightjar.api.Client;
import dev.nightjar.internal.bridge.BridgeConfig;
import dev.nightjar.internal.bridge.TopicMapper;
import dev.nightjar.internal.origin.Origin;
import dev.nightjar.internal.state.Command;
import dev.nightjar.internal.state.Effect;
import dev.nightjar.mqtt.codec.Bytes;
import dev.nightjar.mqtt.codec.ConnAck;
import dev.nightjar.mqtt.codec.Connect;
import dev.nightjar.mqtt.codec.ConnectRequest;
import dev.nightjar.mqtt.codec.Reader;
import dev.nightjar.mqtt.codec.ReplyEncoder;
import dev.nightjar.mqtt.codec.Will;
import org.jspecify.annotations.Nullable;

/** From the CONNECT that a bridge sends until it has the other broker's CONNACK and its own stored session. */
final class BridgeHandshake implements Phase {
    private final Connection connection;
    private final Bridging bridging;
    private final ConnectRequest connect;
    private @Nullable Origin claimed;

    BridgeHandshake(Connection connection, Bridging bridging) {
        this.connection = connection;
        this.bridging = bridging;
        connect = bridging.greeting();
        connection.output.packet(connect.toPacket());
    }

    @Override
    public boolean onPacket(int firstByte, Reader body) {
        ConnAck connAck = ConnAck.read(firstByte, body, connection.loop.properties, connect);
        if (!bridging.welcomed(connAck)) {
            connection.end(Bridging.SECOND_THOUGHTS);
            return true;
        }
        connection.peer = ReplyEncoder.of(connect.version(), connAck.maximumPacketSize(), false);
        connection.authenticated();
        connection.input.pause();
        var origin = Origin.decode(connection.id, Bridging.sessionId(bridging.plan));
        claimed = origin;
        var will = new Will(bridging.plan.state(false).record(), 0, -1);
        var claim = new Command.OpenSession(
                origin, null, null, false, Connect.FOREVER, connAck.receiveMaximum(), false, will, null);
        connection.claim(claim, will.record().length, granted -> begin(origin, connAck, granted));
        return true;
    }

    private void begin(Origin origin, ConnAck connAck, Effect.SessionOpened granted) {
        BridgeConfig plan = bridging.plan;
        var client = new Client(
                origin.clientId(),
                null,
                null,
                connection.link.address(),
                connect.version().level(),
                null);
        var options = new Connect.Options(
                Connect.FOREVER,
                connAck.receiveMaximum(),
                connAck.maximumPacketSize(),
                false,
                false,
                null,
                null,
                false);
        var asIfConnected =
                new Connect(false, false, connAck.keepAliveSeconds(), options, client.id(), null, null, null);
        TopicMapper crossing = TopicMapper.byRules(
                plan.topics(),
                connAck.offersVia() ? connection.loop.engine.via : null,
                plan.retains() && connAck.retainAvailable());
        var duties = new BridgeDuties(connection, bridging, connAck, connect.will() != null);
        var session = new Session(
                connection,
                origin,
                new Permissions(client, connection.access),
                asIfConnected,
                granted,
                crossing,
                duties);
        connection.begin(session, connAck.keepAliveSeconds());
        connection.loop.engine.hooks.emit(events -> events.connected(client, true));
        bridging.connected();
        duties.start(session);
        connection.input.resume();
    }

    @Override
    public Command.@Nullable CloseSession leave(Ending ending) {
        return claimed == null ? null : new Command.CloseSession(claimed, true, -1, 0, ending.toDeparture());
    }

    @Override
    public byte[] farewell(Ending ending) {
        return Bytes.NONE;
    }
}
