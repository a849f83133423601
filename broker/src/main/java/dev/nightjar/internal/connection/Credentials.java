package dev.nightjar.internal.connection;

import static java.util.Objects.requireNonNull;

import dev.nightjar.api.Authenticator;
import dev.nightjar.api.Client;
import dev.nightjar.api.Login;
import dev.nightjar.api.ReasonCode;
import dev.nightjar.internal.hooks.Hooks;
import dev.nightjar.internal.loop.Ending;
import dev.nightjar.internal.loop.EventLoop;
import dev.nightjar.internal.permissions.Permissions;
import dev.nightjar.mqtt.codec.Auth;
import dev.nightjar.mqtt.codec.ProtocolViolation;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Keeps a connected client's authentication current: renews it on request, and ends it when it expires or is revoked. */
final class Credentials {
    /** The time of day can jump, so a distant expiry is checked again after this long. */
    private static final long LONGEST_WAIT_MILLIS = 60_000;

    private final SocketServices services;
    private final ClientSocket socket;
    private final Permissions permissions;
    private final @Nullable String method;
    private @Nullable Authentication renewal;
    private EventLoop.@Nullable Timer expiry;

    Credentials(SocketServices services, ClientSocket socket, Permissions permissions, @Nullable String method) {
        this.services = services;
        this.socket = socket;
        this.permissions = permissions;
        this.method = method;
    }

    void expireAt(@Nullable Instant time) {
        EventLoop loop = services.loop().eventLoop();
        loop.cancel(expiry);
        if (time != null) {
            Duration left = Duration.between(Instant.ofEpochMilli(loop.now().wallMillis()), time);
            if (left.isNegative() || left.isZero()) {
                socket.channel()
                        .connection()
                        .end(Ending.byBroker(ReasonCode.MAXIMUM_CONNECT_TIME, "its credentials have expired"));
            } else {
                long waitMillis =
                        left.toSeconds() >= LONGEST_WAIT_MILLIS / 1000 ? LONGEST_WAIT_MILLIS : left.toMillis() + 1;
                expiry = loop.schedule(waitMillis, () -> expireAt(time));
            }
        }
    }

    void onAuth(Auth packet) {
        if (renewal != null) {
            renewal.onAnswer(packet);
            return;
        }
        Authentication.checkMethod(packet, method);
        if (packet.reason() != ReasonCode.REAUTHENTICATE) {
            throw ProtocolViolation.protocolError("this AUTH does not answer a challenge");
        }
        Client client = permissions.client();
        var login = new Login(
                client.id(),
                client.address(),
                client.username(),
                null,
                packet.method(),
                packet.data(),
                socket.channel().link().certificates(),
                Map.of(),
                socket.access().userDatabase() ? services.lookups().begin(identity -> client.id()) : UserLookups.NONE);
        renewal = new Authentication(
                services, socket, login, services.loop().settings().reviewers(), allow -> {
                    boolean outdated = requireNonNull(renewal).isOutdated();
                    renewal = null;
                    if (!Objects.equals(allow.identity(), client.identity())) {
                        throw new ProtocolViolation(
                                ReasonCode.NOT_AUTHORIZED, "it authenticated again as someone else");
                    }
                    permissions.update(new Client(
                            client.id(),
                            client.username(),
                            client.identity(),
                            client.address(),
                            client.protocolLevel(),
                            allow.attachment()));
                    socket.send(socket.encoder()
                            .auth(ReasonCode.SUCCESS, Authentication.properties(packet.method(), allow.data())));
                    expireAt(allow.expiresAt());
                    if (outdated) {
                        review();
                    }
                });
        renewal.start();
    }

    /** Applies changed rules at once, and has a worker ask the authenticator whether the client may stay. */
    void review() {
        Client client = permissions.client();
        permissions.update(client);
        Authenticator authenticator = socket.access().authenticator();
        if (authenticator != null) {
            services.loop().settings().reviewers().execute(() -> {
                if (!Hooks.allows(() -> authenticator.stillAdmits(client))) {
                    services.loop().eventLoop().execute(() -> revoke(client));
                }
            });
        }
    }

    /** Applies the registry's bans and its rules for all. */
    void onRegistryChanged() {
        permissions.updateCommonRules();
        if (socket.isBanned(permissions.client())) {
            socket.channel().connection().end(Ending.BANNED);
        }
    }

    /** Ends the connection, unless its client has authenticated again meanwhile. */
    private void revoke(Client client) {
        if (permissions.client().equals(client)) {
            socket.channel().connection().end(Ending.REVOKED);
        }
    }

    void close() {
        services.loop().eventLoop().cancel(expiry);
        if (renewal != null) {
            renewal.cancel();
        }
    }
}
