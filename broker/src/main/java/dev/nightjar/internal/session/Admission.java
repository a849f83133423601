package dev.nightjar.internal.session;

import dev.nightjar.api.Limit;
import dev.nightjar.api.ReasonCode;
import dev.nightjar.mqtt.codec.ProtocolViolation;
import java.net.SocketAddress;
import org.jspecify.annotations.Nullable;

/** What one connection counts against the limits on connections: first as a socket of its address, then as a client. */
final class Admission {
    /** How long a socket past its address's limit may stay, so that a client can be told why it is refused. */
    static final long SURPLUS_MILLIS = 1000;

    private final Access access;
    private final Engine engine;
    private Quotas.@Nullable Socket socket;
    private boolean admitted;

    Admission(Access access, Engine engine) {
        this.access = access;
        this.engine = engine;
    }

    /** Tells whether the socket is within its address's limit. Throws if it is far past it. */
    boolean countSocket(SocketAddress from) {
        socket = access.quotas().open(from);
        return socket != Quotas.Socket.SURPLUS;
    }

    /** Admits the client, or throws. Tells whether its socket had been surplus, and has found a place after all. */
    boolean admit(SocketAddress from, long nowMillis) {
        if (access.inProcess()) {
            return false;
        }
        boolean wasSurplus = socket == Quotas.Socket.SURPLUS;
        if (wasSurplus) {
            access.quotas().promote(from);
            socket = Quotas.Socket.WITHIN_LIMIT;
        }
        access.quotas().enter(from, nowMillis);
        admitted = true;
        long limit = engine.settings.limit(Limit.CONNECTIONS);
        if (engine.clientCount.incrementAndGet() > limit) {
            throw new ProtocolViolation(
                    ReasonCode.QUOTA_EXCEEDED, "the broker has its limit of " + limit + " connections");
        }
        return wasSurplus;
    }

    void leave(SocketAddress from) {
        if (socket != null) {
            access.quotas().close(from, socket);
        }
        if (admitted) {
            access.quotas().leave();
            engine.clientCount.decrementAndGet();
        }
    }
}
