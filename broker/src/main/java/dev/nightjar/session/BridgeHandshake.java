package dev.nightjar.session;

import dev.nightjar.api.Client;
import dev.nightjar.bridge.BridgePlan;
import dev.nightjar.bridge.Crossing;
import dev.nightjar.state.Command;
import dev.nightjar.state.Effect;
import dev.nightjar.state.Origin;
import dev.nightjar.wire.Bytes;
import dev.nightjar.wire.Connect;
import dev.nightjar.wire.Greeting;
import dev.nightjar.wire.Peer;
import dev.nightjar.wire.Reader;
import dev.nightjar.wire.Welcome;
import dev.nightjar.wire.Will;
import org.jspecify.annotations.Nullable;

/** From the CONNECT that a bridge sends until it has the other broker's CONNACK and its own stored session. */
final class BridgeHandshake implements Phase {
    private final Connection connection;
    private final Bridging bridging;
    private final Greeting greeting;
    private @Nullable Origin claimed;

    BridgeHandshake(Connection connection, Bridging bridging) {
        this.connection = connection;
        this.bridging = bridging;
        greeting = bridging.greeting();
        connection.output.packet(greeting.toPacket());
    }

    @Override
    public boolean onPacket(int firstByte, Reader body) {
        Welcome welcome = Welcome.read(firstByte, body, connection.loop.properties, greeting);
        if (!bridging.welcomed(welcome)) {
            connection.end(Bridging.SECOND_THOUGHTS);
            return true;
        }
        connection.peer = Peer.of(greeting.version(), welcome.maximumPacketSize(), false);
        connection.authenticated();
        connection.input.pause();
        var origin = new Origin(connection.id, Bridging.sessionId(bridging.plan));
        claimed = origin;
        var will = new Will(bridging.plan.state(false).record(), 0, -1);
        var claim = new Command.Claim(
                origin, null, null, false, Connect.FOREVER, welcome.receiveMaximum(), false, will, null);
        connection.claim(claim, will.record().length, granted -> begin(origin, welcome, granted));
        return true;
    }

    private void begin(Origin origin, Welcome welcome, Effect.Granted granted) {
        BridgePlan plan = bridging.plan;
        var client = new Client(
                origin.clientId(),
                null,
                null,
                connection.link.address(),
                greeting.version().level(),
                null);
        var options = new Connect.Options(
                Connect.FOREVER,
                welcome.receiveMaximum(),
                welcome.maximumPacketSize(),
                false,
                false,
                null,
                null,
                false);
        var asIfConnected =
                new Connect(false, false, welcome.keepAliveSeconds(), options, client.id(), null, null, null);
        Crossing crossing = Crossing.byRules(
                plan.topics(),
                welcome.tracesRoutes() ? connection.loop.engine.via : null,
                plan.retains() && welcome.retains());
        var duties = new BridgeDuties(connection, bridging, welcome, greeting.will() != null);
        var session = new Session(
                connection,
                origin,
                new Permissions(client, connection.access),
                asIfConnected,
                granted,
                crossing,
                duties);
        connection.begin(session, welcome.keepAliveSeconds());
        connection.loop.engine.hooks.emit(events -> events.connected(client, true));
        bridging.connected();
        duties.start(session);
        connection.input.resume();
    }

    @Override
    public Command.@Nullable Leave leave(Ending ending) {
        return claimed == null ? null : new Command.Leave(claimed, true, -1, 0, ending.toDeparture());
    }

    @Override
    public byte[] farewell(Ending ending) {
        return Bytes.NONE;
    }
}
