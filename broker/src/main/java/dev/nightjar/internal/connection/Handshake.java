package dev.nightjar.internal.connection;

import static java.util.Objects.requireNonNull;

import dev.nightjar.access.Policy;
import dev.nightjar.admin.Visit;
import dev.nightjar.api.Client;
import dev.nightjar.api.Limit;
import dev.nightjar.api.Login;
import dev.nightjar.api.LoginFailure;
import dev.nightjar.api.ReasonCode;
import dev.nightjar.api.Verdict;
import dev.nightjar.internal.hooks.Hooks;
import dev.nightjar.internal.loop.Ending;
import dev.nightjar.internal.origin.Origin;
import dev.nightjar.internal.origin.SessionKind;
import dev.nightjar.internal.permissions.Permissions;
import dev.nightjar.internal.permissions.StoredPermissions;
import dev.nightjar.internal.publish.PublishPolicy;
import dev.nightjar.internal.registry.StoredAccess;
import dev.nightjar.internal.session.Session;
import dev.nightjar.internal.session.Settings;
import dev.nightjar.internal.state.Command;
import dev.nightjar.internal.state.CommitRules;
import dev.nightjar.internal.state.Principal;
import dev.nightjar.mqtt.codec.Auth;
import dev.nightjar.mqtt.codec.Connect;
import dev.nightjar.mqtt.codec.Disconnect;
import dev.nightjar.mqtt.codec.PacketIds;
import dev.nightjar.mqtt.codec.PacketType;
import dev.nightjar.mqtt.codec.ProtocolViolation;
import dev.nightjar.mqtt.codec.Reader;
import dev.nightjar.mqtt.codec.ReplyEncoder;
import dev.nightjar.mqtt.codec.Version;
import dev.nightjar.mqtt.io.Link;
import dev.nightjar.util.CommonName;
import java.net.InetSocketAddress;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** From a client's CONNECT to its CONNACK: authenticates it and opens its session. Packets behind the CONNECT wait meanwhile. */
final class Handshake implements PacketHandler {
    private static final Set<ReasonCode> REFUSALS = Set.of(
            ReasonCode.NOT_AUTHORIZED,
            ReasonCode.BAD_USER_NAME_OR_PASSWORD,
            ReasonCode.BAD_AUTHENTICATION_METHOD,
            ReasonCode.BANNED,
            ReasonCode.CLIENT_IDENTIFIER_NOT_VALID);
    private static final Ending NOT_ITS_ID = Ending.of(new Verdict.Deny(
            ReasonCode.CLIENT_IDENTIFIER_NOT_VALID, "this user may not use this client id", LoginFailure.CLIENT_ID));
    private static final Ending NEEDS_IDENTITY = Ending.of(Verdict.deny(LoginFailure.NO_CREDENTIALS));

    private final SocketServices services;
    private final ClientSocket socket;
    private final PacketChannel channel;
    private final ListenerAccess access;
    private final Settings settings;
    private @Nullable Authentication authentication;
    private @Nullable String username;
    private boolean mayAnswer;

    Handshake(SocketServices services, ClientSocket socket) {
        this.services = services;
        this.socket = socket;
        channel = socket.channel();
        access = socket.access();
        settings = services.loop().settings();
    }

    @Override
    public void onProxyHeader() {
        socket.countSocket();
    }

    @Override
    public void onFirstByte(int value) {
        if (value != PacketType.firstByte(PacketType.CONNECT)) { // [MQTT-3.1.0-1]
            throw ProtocolViolation.protocolError(
                    "its first byte is 0x%02X, which does not begin a CONNECT".formatted(value));
        }
    }

    @Override
    public boolean onPacket(int firstByte, Reader body) {
        Version version = socket.encoder().version();
        if (authentication == null) {
            if (services.loop().waitsForLog(channel.connection(), body.end() - body.position())) {
                return false;
            }
            onConnect(body);
        } else if (firstByte == PacketType.firstByte(PacketType.AUTH)) {
            authentication.onAnswer(Auth.read(body, services.properties(), version));
        } else if (firstByte == PacketType.firstByte(PacketType.DISCONNECT)) {
            channel.connection().end(Ending.of(Disconnect.read(body, services.properties(), version), "the client"));
        } else {
            throw ProtocolViolation.protocolError(
                    PacketType.name(firstByte >> 4) + " came during authentication"); // [MQTT-3.1.2-30]
        }
        return true;
    }

    private void onConnect(Reader body) {
        mayAnswer = true;
        Version version = Version.read(body);
        socket.setEncoder(ReplyEncoder.of(version));
        if (version == Version.V5) {
            channel.requireShortestLengths();
        }
        Connect connect = Connect.read(body, services.properties(), version, channel::setClientId);
        Connect.Options options = connect.options();
        socket.setEncoder(ReplyEncoder.of(version, options.maximumPacketSize(), options.wantsProblemInformation()));
        socket.admit();
        access.restrictions().check(connect, version);
        username = connect.username();
        var ids = new ClientIds(access.clientIds(), connect, version);
        channel.setClientId(ids.beforeLogin());
        Link link = channel.link();
        // A ban on the user is checked only once the client has proved to be that user.
        if (socket.isBanned(new Client(ids.beforeLogin(), null, null, link.address(), version.level(), null))) {
            channel.connection().end(Ending.BANNED);
            return;
        }
        var login = new Login(
                ids.beforeLogin(),
                link.address(),
                connect.username(),
                connect.password(),
                options.authenticationMethod(),
                options.authenticationData(),
                link.certificates(),
                link.takeQuery(),
                access.userDatabase() ? services.lookups().begin(ids::under) : UserLookups.NONE);
        authentication = new Authentication(
                services, socket, login, settings.workers(), allow -> onAllowed(connect, login, ids, allow));
        authentication.start();
    }

    private void onAllowed(Connect connect, Login login, ClientIds ids, Verdict.Allow allow) {
        // As in Mosquitto, a listener without authentication trusts the user name.
        String name = access.authenticator() == null ? connect.username() : allow.identity();
        username = name != null ? name : username;
        var client = new Client(
                ids.under(name),
                connect.username(),
                allow.identity(),
                login.address(),
                socket.encoder().version().level(),
                allow.attachment());
        channel.setClientId(client.id());
        StoredAccess stored =
                login.users() instanceof UserLookups.Lookup lookup ? lookup.accessOf(allow.identity()) : null;
        if (socket.isBanned(client)) {
            channel.connection().end(Ending.BANNED);
        } else if (!ids.admits(name) || (stored != null && !stored.admits(client.id()))) {
            channel.connection().end(name == null ? NEEDS_IDENTITY : NOT_ITS_ID);
        } else {
            openSession(connect, client, allow, stored);
        }
    }

    private void openSession(Connect connect, Client client, Verdict.Allow allow, @Nullable StoredAccess stored) {
        StoredPermissions fromDatabase = stored == null
                ? null
                : new StoredPermissions(
                        services.registry(),
                        stored,
                        allow.attributes(),
                        CommonName.of(channel.link().certificates()));
        var permissions = new Permissions(client, access.policy(), access.authorizer(), fromDatabase);
        if (connect.will() != null && !permissions.mayPublish(connect.will())) {
            throw new ProtocolViolation(ReasonCode.NOT_AUTHORIZED, "the client may not publish to its will's topic");
        }
        var connAck =
                new ConnAckProperties(settings, access.restrictions(), socket.encoder(), connect, client, allow.data());
        ClientHandler handler = connect.options().offersVia()
                ? new RemoteBridgeHandler(services, socket, connect, permissions, connAck)
                : new ClientHandler(services, socket, connect, permissions, connAck);
        boolean v5 = socket.encoder().version() == Version.V5;
        var policy =
                new PublishPolicy(v5 ? (int) settings.limit(Limit.RECEIVE_MAXIMUM) : PacketIds.COUNT, v5, false, true);
        channel.cancelTimeout();
        services.loop()
                .openSession(
                        channel.connection(),
                        new Session.Request(command(connect, client, allow, stored), permissions, policy),
                        handler,
                        session -> handler.start(
                                session,
                                allow.expiresAt(),
                                requireNonNull(authentication).isOutdated()));
    }

    private Command.OpenSession command(
            Connect connect, Client client, Verdict.Allow allow, @Nullable StoredAccess stored) {
        boolean managesFleets = CommitRules.managesFleets(services.log().format());
        Connect.Options options = connect.options();
        var visit = new Visit(
                connect.username(),
                (InetSocketAddress) client.address(),
                client.protocolLevel(),
                connect.keepAliveSeconds(),
                connect.cleanStart(),
                connect.bridge() || options.offersVia(),
                allow.attributes(),
                managesFleets ? services.log().node() : "",
                channel.link().localPort());
        return new Command.OpenSession(
                new Origin(channel.connection().id(), client.id(), SessionKind.CLIENT),
                client.identity(),
                principal(client),
                connect.cleanStart(),
                options.sessionExpirySeconds(),
                options.receiveMaximum(),
                socket.encoder().version() == Version.V5,
                connect.will(),
                visit,
                stored != null && managesFleets ? stored.stamp() : null);
    }

    private @Nullable Principal principal(Client client) {
        Policy policy = access.policy();
        return (policy == null ? access.userDatabase() : Hooks.allows(() -> policy.appliesOffline(client)))
                ? new Principal(access.name(), client.username(), client.protocolLevel())
                : null;
    }

    @Override
    public boolean isEstablished() {
        return false;
    }

    @Override
    public void onEnding(Ending why) {
        if (why.byBroker() && REFUSALS.contains(why.reason())) {
            socket.logRefusal(why, username);
        } else {
            socket.log(why);
        }
        if (authentication != null) {
            authentication.cancel();
        }
    }

    @Override
    public void sendLastPacket(Ending why) {
        if (mayAnswer) {
            channel.output().packet(socket.encoder().refusal(why.reason(), why.cause()));
        }
    }

    @Override
    public void onClosed(Ending why) {
        socket.release();
    }
}
