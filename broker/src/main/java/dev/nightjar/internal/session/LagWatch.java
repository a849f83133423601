package dev.nightjar.internal.session;

import dev.nightjar.internal.origin.OwnIds;
import dev.nightjar.internal.state.Command;
import dev.nightjar.mqtt.topic.Lag;
import dev.nightjar.util.LogThrottle;
import dev.nightjar.util.Text;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Judges from a client's backlog and progress how well it keeps up, and tells its publishers and the log. */
final class LagWatch {
    private static final Logger LOG = LoggerFactory.getLogger(LagWatch.class);
    private static final long BEHIND_BYTES = 2 << 20;
    private static final long BEHIND_BYTES_WHEN_TIGHT = 32 << 10;

    /** With the tick that notices it, a pause without progress lasts at most 500 ms. */
    private static final long PATIENCE_MILLIS = 500 - 2 * Loop.TICK_MILLIS;

    /** What a client must take within that time not to count as stalled. */
    private static final long PROGRESS_BYTES = 32 << 10;

    /** If a backlog has not shrunk in this many checks, unpaused publishers keep filling it, and pausing the others is useless. */
    private static final int MOST_CHECKS_WITHOUT_GAIN = 4;

    private static final long WARNING_INTERVAL_MILLIS = 60_000;

    private final Outbox outbox;
    private final Session session;
    private final Loop loop;
    private final long limitBytes;
    private long backlogBytes;
    private long behindBytes;
    private long leastBacklogBytes;
    private int checksWithoutGain;
    private Timers.@Nullable Timer patience;
    private final LogThrottle warnings = new LogThrottle(WARNING_INTERVAL_MILLIS);

    LagWatch(Outbox outbox, Session session, long limitBytes) {
        this.outbox = outbox;
        this.session = session;
        this.limitBytes = limitBytes;
        loop = session.loop;
    }

    void grewTo(long bytes) {
        backlogBytes = bytes;
        if (outbox.lag() == Lag.NONE) {
            behindBytes = Math.min(limitBytes / 2, loop.memory.isTight() ? BEHIND_BYTES_WHEN_TIGHT : BEHIND_BYTES);
            if (bytes > behindBytes) {
                leastBacklogBytes = Long.MAX_VALUE;
                awaitProgress();
            }
        }
    }

    void shrankTo(long bytes) {
        backlogBytes = bytes;
        if (bytes <= behindBytes / 2 && outbox.lag() != Lag.NONE) {
            announce(Lag.NONE);
        }
    }

    /** Hears that the backlog was dropped, which is no progress. */
    void wasShedTo(long bytes) {
        backlogBytes = bytes;
        if (bytes <= behindBytes / 2 && outbox.lag() == Lag.BEHIND) {
            announce(Lag.STALLED);
        }
    }

    private void awaitProgress() {
        announce(Lag.BEHIND);
        long wanted = session.connection.output.sentBytes() + PROGRESS_BYTES;
        patience = loop.timers.at(loop.steadyMillis + PATIENCE_MILLIS, () -> {
            checksWithoutGain = backlogBytes < leastBacklogBytes ? 0 : checksWithoutGain + 1;
            leastBacklogBytes = Math.min(leastBacklogBytes, backlogBytes);
            if (session.connection.output.sentBytes() < wanted || checksWithoutGain == MOST_CHECKS_WITHOUT_GAIN) {
                warn();
                announce(Lag.STALLED);
            } else if (backlogBytes > behindBytes) {
                warn();
                awaitProgress();
            } else {
                announce(Lag.NONE);
            }
        });
    }

    private void announce(Lag lag) {
        loop.timers.cancel(patience);
        outbox.setLag(lag);
        loop.announceLag();
        if (loop.router.isInCluster()) {
            loop.commands.add(new Command.SetLag(session.origin, lag), 0);
        }
    }

    private void warn() {
        if (warnings.allows(loop.steadyMillis)) {
            LOG.warn(
                    "The subscriber {} is slow and falls behind: {} bytes wait for it. Past {} bytes it loses QoS 0 messages, and any other disconnects it.",
                    Text.quote(OwnIds.shown(session.origin.clientId())),
                    backlogBytes,
                    limitBytes);
        }
    }
}
