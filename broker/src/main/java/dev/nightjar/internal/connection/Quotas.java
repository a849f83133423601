package dev.nightjar.internal.connection;

import dev.nightjar.api.Quota;
import dev.nightjar.api.ReasonCode;
import dev.nightjar.mqtt.codec.ProtocolViolation;
import dev.nightjar.util.BoundedMap;
import dev.nightjar.util.Counts;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Applies one listener's optional limits, across all loops. */
public final class Quotas {
    private static final int REMEMBERED_ADDRESSES = 100_000;

    private static final Rate[] NO_RATES = {};
    private static final int MOST_SURPLUS_SOCKETS = 4;

    /** How a socket counts for its address. */
    enum Socket {
        WITHIN_LIMIT,
        /** It may stay only to be told that it is refused. */
        SURPLUS
    }

    private final Map<Quota, Long> limits;
    private final Map<Object, Integer> socketsByAddress = new HashMap<>();
    private final Map<Object, Integer> surplusByAddress = new HashMap<>();
    private final Map<Object, Rate> connectsByAddress = BoundedMap.lru(REMEMBERED_ADDRESSES);
    private @Nullable Rate connects;
    private @Nullable Rate publishes;
    private long connections;

    public Quotas(Map<Quota, Long> limits) {
        this.limits = Map.copyOf(limits);
    }

    /** Counts a new socket, which must then be {@linkplain #close closed}, or throws. Returns null if addresses have no limit. */
    @Nullable
    Socket open(SocketAddress from) {
        return limits.containsKey(Quota.CONNECTIONS_PER_ADDRESS) ? count(host(from)) : null;
    }

    private synchronized Socket count(Object host) {
        if (hasPlaceFor(host)) {
            Counts.add(socketsByAddress, host, 1);
            return Socket.WITHIN_LIMIT;
        }
        if (surplusByAddress.getOrDefault(host, 0) >= MOST_SURPLUS_SOCKETS) {
            throw tooManyFromAddress();
        }
        Counts.add(surplusByAddress, host, 1);
        return Socket.SURPLUS;
    }

    private boolean hasPlaceFor(Object host) {
        return socketsByAddress.getOrDefault(host, 0)
                < limits.getOrDefault(Quota.CONNECTIONS_PER_ADDRESS, Long.MAX_VALUE);
    }

    /** Gives a surplus socket the place of one that has closed meanwhile, or throws. */
    synchronized void promote(SocketAddress from) {
        if (!hasPlaceFor(host(from))) {
            throw tooManyFromAddress();
        }
        Counts.add(surplusByAddress, host(from), -1);
        Counts.add(socketsByAddress, host(from), 1);
    }

    synchronized void close(SocketAddress from, Socket socket) {
        Counts.add(socket == Socket.SURPLUS ? surplusByAddress : socketsByAddress, host(from), -1);
    }

    ProtocolViolation tooManyFromAddress() {
        return exceeded(ReasonCode.QUOTA_EXCEEDED, Quota.CONNECTIONS_PER_ADDRESS, "connections from one address");
    }

    /** Admits a client, which must then {@link #leave}, or throws. */
    void enter(SocketAddress from, long nowMillis) {
        if (!limits.isEmpty()) {
            admit(host(from), nowMillis);
        }
    }

    private synchronized void admit(Object host, long nowMillis) {
        if (connections >= limits.getOrDefault(Quota.CONNECTIONS, Long.MAX_VALUE)) {
            throw exceeded(ReasonCode.QUOTA_EXCEEDED, Quota.CONNECTIONS, "connections");
        }
        Rate own = connectsByAddress.computeIfAbsent(host, _ -> rate(Quota.CONNECT_RATE_PER_ADDRESS, nowMillis));

        if (own != null && !own.tryTake(nowMillis)) {
            throw exceeded(
                    ReasonCode.CONNECTION_RATE_EXCEEDED,
                    Quota.CONNECT_RATE_PER_ADDRESS,
                    "connects a second from one address");
        }
        connects = connects != null ? connects : rate(Quota.CONNECT_RATE, nowMillis);
        if (connects != null && !connects.tryTake(nowMillis)) {
            throw exceeded(ReasonCode.CONNECTION_RATE_EXCEEDED, Quota.CONNECT_RATE, "connects a second");
        }
        connections++;
    }

    void leave() {
        if (!limits.isEmpty()) {
            synchronized (this) {
                connections--;
            }
        }
    }

    /** Returns the rates that a new client's publishes count against. */
    synchronized Rate[] publishRates(long nowMillis) {
        if (limits.isEmpty()) {
            return NO_RATES;
        }
        publishes = publishes != null ? publishes : rate(Quota.PUBLISH_RATE, nowMillis);
        return Stream.of(publishes, rate(Quota.PUBLISH_RATE_PER_CLIENT, nowMillis))
                .filter(Objects::nonNull)
                .toArray(Rate[]::new);
    }

    private @Nullable Rate rate(Quota quota, long nowMillis) {
        Long perSecond = limits.get(quota);
        return perSecond == null ? null : new Rate(perSecond, nowMillis);
    }

    private ProtocolViolation exceeded(ReasonCode reason, Quota quota, String what) {
        return new ProtocolViolation(reason, "the listener allows " + limits.get(quota) + " " + what);
    }

    private static Object host(SocketAddress address) {
        return address instanceof InetSocketAddress internet ? internet.getHostString() : address;
    }
}
