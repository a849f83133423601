package dev.nightjar.session;

import dev.nightjar.api.Quota;
import dev.nightjar.api.ReasonCode;
import dev.nightjar.wire.Violation;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Applies one listener's optional limits, across all loops. */
public final class Quotas {
    private static final int REMEMBERED_ADDRESSES = 100_000;

    private static final Rate[] NO_RATES = {};

    private final Map<Quota, Long> limits;
    private final Map<Object, Integer> connectionsByAddress = new HashMap<>();
    private final Map<Object, Rate> connectsByAddress = new LinkedHashMap<>(16, 0.75f, true);
    private @Nullable Rate connects;
    private @Nullable Rate publishes;
    private long connections;

    public Quotas(Map<Quota, Long> limits) {
        this.limits = Map.copyOf(limits);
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
        if (connectionsByAddress.getOrDefault(host, 0)
                >= limits.getOrDefault(Quota.CONNECTIONS_PER_ADDRESS, Long.MAX_VALUE)) {
            throw exceeded(ReasonCode.QUOTA_EXCEEDED, Quota.CONNECTIONS_PER_ADDRESS, "connections from one address");
        }
        Rate own = connectsByAddress.computeIfAbsent(host, unused -> rate(Quota.CONNECT_RATE_PER_ADDRESS, nowMillis));
        if (connectsByAddress.size() > REMEMBERED_ADDRESSES) {
            connectsByAddress.remove(connectsByAddress.keySet().iterator().next());
        }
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
        connectionsByAddress.merge(host, 1, Integer::sum);
    }

    void leave(SocketAddress from) {
        if (!limits.isEmpty()) {
            synchronized (this) {
                connections--;
                connectionsByAddress.compute(
                        host(from), (unused, count) -> count == null || count == 1 ? null : count - 1);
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

    private Violation exceeded(ReasonCode reason, Quota quota, String what) {
        return new Violation(reason, "the listener allows " + limits.get(quota) + " " + what);
    }

    private static Object host(SocketAddress address) {
        return address instanceof InetSocketAddress internet ? internet.getHostString() : address;
    }
}
