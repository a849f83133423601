package dev.nightjar.internal.connection;

import dev.nightjar.api.Client;
import dev.nightjar.api.Limit;
import dev.nightjar.api.LoginFailure;
import dev.nightjar.api.ReasonCode;
import dev.nightjar.internal.loop.Ending;
import dev.nightjar.mqtt.codec.ProtocolViolation;
import dev.nightjar.mqtt.codec.ReplyEncoder;
import dev.nightjar.mqtt.codec.Version;
import dev.nightjar.util.Text;
import java.net.SocketAddress;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What an accepted connection has from its first byte to its last: its listener, its place in the limits, and the way to write its replies. */
final class ClientSocket {
    private static final Logger LOG = LoggerFactory.getLogger(ClientSocket.class);

    /** How long a socket past its address's limit may stay, so that the client can be told why it is refused. */
    private static final long SURPLUS_MILLIS = 1000;

    private final SocketServices services;
    private final PacketChannel channel;
    private final ListenerAccess access;

    /** Until its CONNECT says otherwise, a client is taken to speak the version that explains least. */
    private ReplyEncoder encoder = ReplyEncoder.of(Version.V3_1_1);

    private Quotas.@Nullable Socket counted;
    private boolean admitted;

    ClientSocket(SocketServices services, PacketChannel channel, ListenerAccess access) {
        this.services = services;
        this.channel = channel;
        this.access = access;
    }

    PacketChannel channel() {
        return channel;
    }

    ListenerAccess access() {
        return access;
    }

    ReplyEncoder encoder() {
        return encoder;
    }

    void setEncoder(ReplyEncoder forClient) {
        encoder = forClient;
    }

    /** Writes a control packet that cannot be shortened, or ends the connection if the client could not take it. */
    void send(byte[] packet) {
        if (packet.length > encoder.maximumPacketSize()) {
            channel.connection()
                    .end(Ending.byBroker(
                            ReasonCode.PACKET_TOO_LARGE, "a reply would exceed the client's maximum packet size"));
        } else {
            channel.output().packet(packet);
        }
    }

    /** Counts the socket against its address's limit, before it has sent anything. Throws if the address is far past that. */
    void countSocket() {
        counted = access.quotas().open(address());
        if (counted == Quotas.Socket.SURPLUS) {
            channel.endAfter(SURPLUS_MILLIS, () -> Ending.of(access.quotas().tooManyFromAddress()));
        }
    }

    /** Counts the client against the limits of its listener and of the broker, or throws. */
    void admit() {
        if (counted == Quotas.Socket.SURPLUS) {
            access.quotas().promote(address());
            counted = Quotas.Socket.WITHIN_LIMIT;
            channel.awaitConnect();
        }
        access.quotas().enter(address(), services.loop().eventLoop().steadyMillis());
        admitted = true;
        long limit = services.loop().settings().limit(Limit.CONNECTIONS);
        if (services.clientCount().incrementAndGet() > limit) {
            throw new ProtocolViolation(
                    ReasonCode.QUOTA_EXCEEDED, "the broker has its limit of " + limit + " connections");
        }
    }

    void release() {
        if (counted != null) {
            access.quotas().close(address(), counted);
        }
        if (admitted) {
            access.quotas().leave();
            services.clientCount().decrementAndGet();
        }
    }

    SocketAddress address() {
        return channel.link().address();
    }

    boolean isBanned(Client client) {
        return services.registry()
                .bans()
                .covers(client, services.loop().eventLoop().now().wallMillis());
    }

    /** Logs and counts a refused login, with what the client is not told. */
    void logRefusal(Ending why, @Nullable String username) {
        services.refusedLogins().add(Objects.requireNonNullElse(username, ""), why.failure());
        LOG.warn(
                "Disconnected {} with {}: {} ({}{})",
                channel.describe(),
                why.reason().describe(),
                why.cause(),
                username == null ? "no user name" : "user " + Text.quote(username),
                why.failure() == LoginFailure.OTHER ? "" : ": " + why.failure().meaning());
    }

    void log(Ending why) {
        if (!why.byBroker() || why.reason() == ReasonCode.SERVER_SHUTTING_DOWN) {
            if (LOG.isDebugEnabled()) {
                LOG.debug("{} left: {}", channel.describe(), why.cause());
            }
        } else {
            boolean routine =
                    why.reason() == ReasonCode.SESSION_TAKEN_OVER || why.reason() == ReasonCode.KEEP_ALIVE_TIMEOUT;
            (routine ? LOG.atInfo() : LOG.atWarn())
                    .log(
                            "Disconnected {} with {}: {}",
                            channel.describe(),
                            why.reason().describe(),
                            why.cause());
        }
    }
}
