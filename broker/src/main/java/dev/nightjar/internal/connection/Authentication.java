package dev.nightjar.internal.connection;

import static java.util.Objects.requireNonNull;

import dev.nightjar.api.Authenticator;
import dev.nightjar.api.Login;
import dev.nightjar.api.ReasonCode;
import dev.nightjar.api.RefusedException;
import dev.nightjar.api.Verdict;
import dev.nightjar.internal.loop.Connection;
import dev.nightjar.internal.loop.Ending;
import dev.nightjar.mqtt.codec.Auth;
import dev.nightjar.mqtt.codec.Property;
import dev.nightjar.mqtt.codec.ProtocolViolation;
import dev.nightjar.mqtt.codec.Writer;
import dev.nightjar.util.Text;
import java.util.concurrent.Callable;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One run of the authenticator, at connect or later, with its AUTH exchange. The authenticator runs on a worker. */
final class Authentication {
    private static final Logger LOG = LoggerFactory.getLogger(Authentication.class);

    private final SocketServices services;
    private final ClientSocket socket;
    private final Connection connection;
    private final Login login;
    private final Executor workers;
    private final int accessVersion;
    private final Consumer<Verdict.Allow> success;
    private Verdict.@Nullable Step nextStep;
    private volatile boolean cancelled;

    Authentication(
            SocketServices services,
            ClientSocket socket,
            Login login,
            Executor workers,
            Consumer<Verdict.Allow> success) {
        this.workers = workers;
        this.services = services;
        this.socket = socket;
        connection = socket.channel().connection();
        this.login = login;
        this.success = success;
        accessVersion = services.accessVersion().getAsInt();
    }

    /** Tells whether access was reviewed after this began, so that its verdict may rest on what is no longer true. */
    boolean isOutdated() {
        return accessVersion != services.accessVersion().getAsInt();
    }

    static Writer properties(String method, byte @Nullable [] data) {
        Writer properties =
                new Writer().property(Property.AUTHENTICATION_METHOD).string(method);
        return data == null
                ? properties
                : properties.property(Property.AUTHENTICATION_DATA).binary(data);
    }

    void start() {
        Authenticator authenticator = socket.access().authenticator();
        String method = login.method();
        if (authenticator != null) {
            ask(() -> method == null || authenticator.supports(method)
                    ? authenticator.authenticate(login)
                    : unknown(method));
        } else {
            act(method == null ? Verdict.allowAnonymously() : unknown(method));
        }
    }

    private static Verdict unknown(String method) {
        return new Verdict.Deny(
                ReasonCode.BAD_AUTHENTICATION_METHOD,
                "the authentication method " + Text.quote(method) + " is not supported");
    }

    void onAnswer(Auth packet) {
        Verdict.Step step = nextStep;
        if (step == null || packet.reason() != ReasonCode.CONTINUE_AUTHENTICATION) {
            throw ProtocolViolation.protocolError("this AUTH does not answer a challenge"); // [MQTT-4.12.0-3]
        }
        checkMethod(packet, login.method());
        nextStep = null;
        ask(() -> step.answer(packet.data()));
    }

    static void checkMethod(Auth packet, @Nullable String method) {
        if (!packet.method().equals(method)) { // [MQTT-4.12.0-5], [MQTT-4.12.1-1]
            throw method == null
                    ? ProtocolViolation.protocolError("AUTH came although CONNECT named no authentication method")
                    : new ProtocolViolation(
                            ReasonCode.BAD_AUTHENTICATION_METHOD, "AUTH names another method than CONNECT did");
        }
    }

    private void ask(Callable<Verdict> question) {
        socket.channel().pause();
        try {
            workers.execute(() -> {
                if (!cancelled) {
                    Verdict verdict = answer(question);
                    services.loop()
                            .eventLoop()
                            .execute(() -> connection.guarded(() -> {
                                act(verdict);
                                if (!connection.isEnding()) {
                                    socket.channel().resume();
                                }
                            }));
                }
            });
        } catch (RejectedExecutionException e) {
            throw new ProtocolViolation(ReasonCode.SERVER_BUSY, "too many clients are waiting to be authenticated");
        }
    }

    private Verdict answer(Callable<Verdict> question) {
        try {
            Verdict verdict = requireNonNull(question.call(), "the verdict");
            if (verdict instanceof Verdict.Allow allow && login.users() instanceof UserLookups.Lookup lookup) {
                lookup.accessOf(allow.identity()); // The event loop needs this next, and must not wait for it.
            }
            return verdict;
        } catch (RefusedException e) {
            return new Verdict.Deny(ReasonCode.SERVER_UNAVAILABLE, "the broker cannot check credentials now");
        } catch (Throwable e) {
            LOG.error("The authenticator failed", e);
            return new Verdict.Deny(ReasonCode.NOT_AUTHORIZED, "authentication failed");
        }
    }

    private void act(Verdict verdict) {
        String method = login.method();
        switch (verdict) {
            case Verdict.Allow allow -> success.accept(allow);
            case Verdict.Deny deny -> connection.end(Ending.of(deny));
            case Verdict.Challenge challenge
            when method != null -> {
                nextStep = challenge.next();
                socket.send(socket.encoder()
                        .auth(ReasonCode.CONTINUE_AUTHENTICATION, properties(method, challenge.data())));
            }
            default ->
                throw new ProtocolViolation(
                        ReasonCode.NOT_AUTHORIZED, "the broker needs an AUTH exchange, but CONNECT named no method");
        }
    }

    void cancel() {
        cancelled = true;
    }
}
