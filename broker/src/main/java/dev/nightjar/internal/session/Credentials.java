package dev.nightjar.internal.session;

import static java.util.Objects.requireNonNull;

import dev.nightjar.api.Authenticator;
import dev.nightjar.api.Client;
import dev.nightjar.api.Login;
import dev.nightjar.api.ReasonCode;
import dev.nightjar.mqtt.codec.Auth;
import dev.nightjar.mqtt.codec.ProtocolViolation;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Keeps a connected client's authentication current: renews it on request, and ends it when it expires or is revoked. */
final class Credentials {
    /** The time of day can jump, so a far expiry is looked at again now and then. */
    private static final long LONGEST_WAIT_MILLIS = 60_000;

    private final Connection connection;
    private final Permissions permissions;
    private final @Nullable String method;
    private @Nullable Authentication renewal;
    private Timers.@Nullable Timer expiry;

    Credentials(Connection connection, Permissions permissions, @Nullable String method) {
        this.connection = connection;
        this.permissions = permissions;
        this.method = method;
    }

    void expireAt(@Nullable Instant time) {
        Loop loop = connection.loop;
        loop.timers.cancel(expiry);
        if (time != null) {
            Duration left = Duration.between(Instant.ofEpochMilli(loop.wallMillis), time);
            if (left.isNegative() || left.isZero()) {
                connection.end(Ending.byBroker(ReasonCode.MAXIMUM_CONNECT_TIME, "its credentials have expired"));
            } else {
                long waitMillis =
                        left.toSeconds() >= LONGEST_WAIT_MILLIS / 1000 ? LONGEST_WAIT_MILLIS : left.toMillis() + 1;
                expiry = loop.timers.at(loop.steadyMillis + waitMillis, () -> expireAt(time));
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
                connection.link.certificates(),
                Map.of());
        renewal = new Authentication(connection, login, connection.loop.engine.settings.reviewers(), allow -> {
            boolean outdated = requireNonNull(renewal).isOutdated();
            renewal = null;
            if (!Objects.equals(allow.identity(), client.identity())) {
                throw new ProtocolViolation(ReasonCode.NOT_AUTHORIZED, "it authenticated again as someone else");
            }
            permissions.update(new Client(
                    client.id(),
                    client.username(),
                    client.identity(),
                    client.address(),
                    client.protocolLevel(),
                    allow.attachment()));
            connection.send(
                    connection.peer.auth(ReasonCode.SUCCESS, Authentication.properties(packet.method(), allow.data())));
            expireAt(allow.expiresAt());
            if (outdated) {
                review();
            }
        });
        renewal.start();
    }

    /** Takes up changed rules at once, and has a worker ask whether the client is still welcome. */
    void review() {
        Client client = permissions.client();
        permissions.update(client);
        Authenticator authenticator = connection.access.authenticator();
        if (authenticator != null) {
            connection.loop.engine.settings.reviewers().execute(() -> {
                if (!Hooks.allows(() -> authenticator.stillAdmits(client))) {
                    connection.loop.post(() -> connection.revoke(client));
                }
            });
        }
    }

    void close() {
        connection.loop.timers.cancel(expiry);
        if (renewal != null) {
            renewal.cancel();
        }
    }
}
