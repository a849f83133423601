package dev.nightjar.internal.connection;

import dev.nightjar.admin.Ban;
import dev.nightjar.internal.loop.Ending;
import dev.nightjar.internal.time.BrokerTime;
import dev.nightjar.util.BoundedMap;
import dev.nightjar.util.Text;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Bans the client ids whose connections to this node end too often. Any thread may use it. */
public final class Flapping {
    private static final Logger LOG = LoggerFactory.getLogger(Flapping.class);
    private static final int WATCHED_IDS = 100_000;
    private static final int LONGEST_ID = 256;

    private record Window(long beganAtMillis, int disconnects) {}

    private final int disconnects;
    private final Duration within;
    private final Duration banTime;
    private final Consumer<Ban> bans;
    private final Map<String, Window> byClientId = BoundedMap.lru(WATCHED_IDS);

    /** The consumer stores a ban, and must not block. */
    public Flapping(int disconnects, Duration within, Duration banTime, Consumer<Ban> bans) {
        this.disconnects = disconnects;
        this.within = within;
        this.banTime = banTime;
        this.bans = bans;
    }

    /** Counts a disconnection, unless the broker's own trouble or an administrator caused it. */
    void onDisconnected(String clientId, Ending why, BrokerTime now) {
        boolean isClientsDoing = !why.byBroker()
                || switch (why.reason()) {
                    case SERVER_SHUTTING_DOWN, SERVER_BUSY, UNSPECIFIED_ERROR, ADMINISTRATIVE_ACTION, BANNED -> false;
                    default -> true;
                };
        if (isClientsDoing && clientId.length() <= LONGEST_ID && reachesLimit(clientId, now.millis())) {
            String reason = "it disconnected " + disconnects + " times within " + within.toSeconds() + " s";
            LOG.warn(
                    "Banning the client id {} for {} s, because {}", Text.quote(clientId), banTime.toSeconds(), reason);
            Instant at = Instant.ofEpochMilli(now.wallMillis());
            bans.accept(new Ban(Ban.Kind.CLIENT_ID, clientId, "flapping detector", reason, at, at.plus(banTime)));
        }
    }

    private synchronized boolean reachesLimit(String clientId, long nowMillis) {
        Window before = byClientId.remove(clientId);
        Window window = before == null || nowMillis - before.beganAtMillis > within.toMillis()
                ? new Window(nowMillis, 1)
                : new Window(before.beganAtMillis, before.disconnects + 1);
        if (window.disconnects < disconnects) {
            byClientId.put(clientId, window);
        }
        return window.disconnects >= disconnects;
    }
}
