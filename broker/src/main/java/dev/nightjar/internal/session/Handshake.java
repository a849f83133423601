package dev.nightjar.internal.session;

import static java.util.Objects.requireNonNull;

import dev.nightjar.access.Policy;
import dev.nightjar.admin.Visit;
import dev.nightjar.api.Client;
import dev.nightjar.api.Login;
import dev.nightjar.api.ReasonCode;
import dev.nightjar.api.Verdict;
import dev.nightjar.internal.bridge.TopicMapper;
import dev.nightjar.internal.origin.Origin;
import dev.nightjar.internal.origin.OwnIds;
import dev.nightjar.internal.state.Command;
import dev.nightjar.internal.state.Principal;
import dev.nightjar.mqtt.codec.Auth;
import dev.nightjar.mqtt.codec.Bytes;
import dev.nightjar.mqtt.codec.Connect;
import dev.nightjar.mqtt.codec.Disconnect;
import dev.nightjar.mqtt.codec.PacketType;
import dev.nightjar.mqtt.codec.Properties;
import dev.nightjar.mqtt.codec.ProtocolViolation;
import dev.nightjar.mqtt.codec.Reader;
import dev.nightjar.mqtt.codec.ReplyEncoder;
import dev.nightjar.mqtt.codec.Version;
import java.net.InetSocketAddress;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** From CONNECT to CONNACK: authenticates the client and claims its id. Packets behind the CONNECT wait meanwhile. */
final class Handshake implements Phase {
    private final Connection connection;
    private final Settings settings;
    private @Nullable Connect connect;
    private @Nullable Authentication authentication;
    private @Nullable Origin claimed;
    private boolean mayAnswer;

    Handshake(Connection connection) {
        this.connection = connection;
        settings = connection.loop.engine.settings;
    }

    @Override
    public boolean onPacket(int firstByte, Reader body) {
        Properties properties = connection.loop.properties;
        Version version = connection.peer.version();
        if (connect == null) {
            if (connection.waitsAt(connection.loop.engine.toLog)) {
                return false;
            }
            onConnect(body);
        } else if (firstByte == PacketType.firstByte(PacketType.AUTH)) {
            requireNonNull(authentication).onAnswer(Auth.read(body, properties, version));
        } else if (firstByte == PacketType.firstByte(PacketType.DISCONNECT)) {
            connection.end(Ending.of(Disconnect.read(body, properties, version), "the client"));
        } else {
            throw ProtocolViolation.protocolError(
                    PacketType.name(firstByte >> 4) + " came during authentication"); // [MQTT-3.1.2-30]
        }
        return true;
    }

    private void onConnect(Reader body) {
        mayAnswer = true;
        Version version = Version.read(body);
        connection.peer = ReplyEncoder.of(version);
        if (version == Version.V5) {
            connection.input.requireShortestLengths();
        }
        Connect packet = Connect.read(body, connection.loop.properties, version, id -> connection.clientId = id);
        connect = packet;
        connection.peer = ReplyEncoder.of(
                version, packet.options().maximumPacketSize(), packet.options().wantsProblemInformation());

        connection.admit();
        connection.access.restrictions().check(packet, version);
        String clientId = clientId(packet, version);
        connection.clientId = clientId;
        Connect.Options options = packet.options();
        var login = new Login(
                clientId,
                connection.link.address(),
                packet.username(),
                packet.password(),
                options.authenticationMethod(),
                options.authenticationData(),
                connection.link.certificates(),
                connection.link.takeQuery());
        authentication =
                new Authentication(connection, login, settings.workers(), allow -> claim(packet, login, allow));
        authentication.start();
    }

    private String clientId(Connect packet, Version version) {
        if (OwnIds.isOwn(packet.clientId()) && !connection.access.inProcess()) {
            throw new ProtocolViolation(
                    ReasonCode.CLIENT_IDENTIFIER_NOT_VALID,
                    "client ids that begin with $bridge/, $feed/ or $local/ are the broker's own");
        }
        if (!packet.clientId().isEmpty()) {
            return packet.clientId();
        }
        if (version == Version.V3_1 || (version == Version.V3_1_1 && !packet.cleanStart())) {
            throw new ProtocolViolation(
                    ReasonCode.CLIENT_IDENTIFIER_NOT_VALID,
                    "an empty client id needs MQTT 5, or 3.1.1 with a clean session");
        }
        return "nj"
                + UUID.randomUUID().toString().replace("-", "").substring(11); // 23 characters, which any server takes
    }

    private void claim(Connect packet, Login login, Verdict.Allow allow) {
        Version version = connection.peer.version();
        var client = new Client(
                login.clientId(),
                packet.username(),
                allow.identity(),
                login.address(),
                version.level(),
                allow.attachment());
        var permissions = new Permissions(client, connection.access);
        if (packet.will() != null && !permissions.mayPublish(packet.will())) {
            throw new ProtocolViolation(ReasonCode.NOT_AUTHORIZED, "the client may not publish to its will's topic");
        }
        var connack = new ConnAckProperties(
                settings, connection.access.restrictions(), connection.peer, packet, client, allow.data());
        var origin = Origin.decode(connection.id, client.id());
        claimed = origin;
        connection.authenticated();
        connection.input.pause();
        Connect.Options options = packet.options();
        var claim = new Command.OpenSession(
                origin,
                client.identity(),
                principal(client),
                packet.cleanStart(),
                options.sessionExpirySeconds(),
                options.receiveMaximum(),
                version == Version.V5,
                packet.will(),
                new Visit(
                        packet.username(),
                        (InetSocketAddress) login.address(),
                        version.level(),
                        packet.keepAliveSeconds(),
                        packet.cleanStart(),
                        packet.bridge() || options.offersVia(),
                        allow.attributes()));
        int bytes = client.id().length()
                + (packet.will() == null ? 0 : packet.will().record().length);
        connection.claim(claim, bytes, granted -> {
            connection.output.packet(connack.toPacket(granted.resumed() != null));
            TopicMapper crossing = options.offersVia() ? TopicMapper.tracing(connection.loop.engine.via) : null;
            var session = new Session(connection, origin, permissions, packet, granted, crossing, null);
            connection.begin(session, connection.access.restrictions().keepAliveSeconds(packet));
            connection.loop.buffers.traffic.connects += connection.access.inProcess() ? 0 : 1;
            connection.loop.engine.hooks.emit(events -> events.connected(client, granted.resumed() != null));
            session.credentials.expireAt(allow.expiresAt());
            if (requireNonNull(authentication).isOutdated()) {
                session.credentials.review();
            }
            connection.input.resume();
        });
    }

    private @Nullable Principal principal(Client client) {
        Policy policy = connection.access.policy();
        return policy != null && Hooks.allows(() -> policy.appliesOffline(client))
                ? new Principal(connection.access.name(), client.username(), client.protocolLevel())
                : null;
    }

    @Override
    public Command.@Nullable CloseSession leave(Ending ending) {
        if (authentication != null) {
            authentication.cancel();
        }
        // A client that never had a CONNACK leaves no will behind.
        return claimed == null ? null : new Command.CloseSession(claimed, false, -1, 0, ending.toDeparture());
    }

    @Override
    public byte[] farewell(Ending ending) {
        return mayAnswer ? connection.peer.refusal(ending.reason(), ending.cause()) : Bytes.NONE;
    }
}
