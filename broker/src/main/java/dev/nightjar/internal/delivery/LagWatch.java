package dev.nightjar.internal.delivery;

import dev.nightjar.internal.loop.EventLoop;
import dev.nightjar.internal.origin.Origin;
import dev.nightjar.mqtt.topic.Lag;
import dev.nightjar.mqtt.topic.Recipient;
import dev.nightjar.util.LogThrottle;
import dev.nightjar.util.Text;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Judges from a client's backlog and progress how well it keeps up. That decides whether its publishers are paused. */
final class LagWatch {
    private static final Logger LOG = LoggerFactory.getLogger(LagWatch.class);
    private static final long BEHIND_BYTES = 2 << 20;
    private static final long BEHIND_BYTES_WHEN_TIGHT = 32 << 10;

    /** Together with the ticks that notice it, this pauses publishers for at most 500 ms without progress. */
    private static final long CHECK_MILLIS = 500 - 2 * EventLoop.TICK_MILLIS;

    /** What a client must take between two checks not to count as stalled. */
    private static final long PROGRESS_BYTES = 32 << 10;

    /** If a backlog has not shrunk in this many checks, unpaused publishers keep filling it, and pausing the others is useless. */
    private static final int MOST_CHECKS_WITHOUT_GAIN = 4;

    private static final long WARNING_INTERVAL_MILLIS = 60_000;

    private final DeliveryServices services;
    private final EventLoop loop;
    private final Origin origin;
    private final Recipient subscriber;
    private final MessageReceiver receiver;
    private final LogThrottle warnings = new LogThrottle(WARNING_INTERVAL_MILLIS);
    private long backlogBytes;
    private long behindBytes;
    private long leastBacklogBytes;
    private int checksWithoutGain;
    private EventLoop.@Nullable Timer nextCheck;

    LagWatch(DeliveryServices services, Origin origin, Recipient subscriber, MessageReceiver receiver) {
        this.services = services;
        this.origin = origin;
        this.subscriber = subscriber;
        this.receiver = receiver;
        loop = services.loop();
    }

    boolean isStalled() {
        return subscriber.lag() == Lag.STALLED;
    }

    void grewTo(long bytes) {
        backlogBytes = bytes;
        if (subscriber.lag() == Lag.NONE) {
            behindBytes = Math.min(
                    services.backlogLimitBytes() / 2,
                    services.memory().isTight() ? BEHIND_BYTES_WHEN_TIGHT : BEHIND_BYTES);
            if (bytes > behindBytes) {
                leastBacklogBytes = Long.MAX_VALUE;
                awaitProgress();
            }
        }
    }

    void shrankTo(long bytes) {
        backlogBytes = bytes;
        if (bytes <= behindBytes / 2 && subscriber.lag() != Lag.NONE) {
            setLag(Lag.NONE);
        }
    }

    /** Called when messages were discarded from the backlog, which does not count as progress. */
    void wasShedTo(long bytes) {
        backlogBytes = bytes;
        if (bytes <= behindBytes / 2 && subscriber.lag() == Lag.BEHIND) {
            setLag(Lag.STALLED);
        }
    }

    private void awaitProgress() {
        setLag(Lag.BEHIND);
        long wanted = receiver.sentBytes() + PROGRESS_BYTES;
        nextCheck = loop.schedule(CHECK_MILLIS, () -> {
            checksWithoutGain = backlogBytes < leastBacklogBytes ? 0 : checksWithoutGain + 1;
            leastBacklogBytes = Math.min(leastBacklogBytes, backlogBytes);
            if (receiver.sentBytes() < wanted || checksWithoutGain == MOST_CHECKS_WITHOUT_GAIN) {
                warn();
                setLag(Lag.STALLED);
            } else if (backlogBytes > behindBytes) {
                warn();
                awaitProgress();
            } else {
                setLag(Lag.NONE);
            }
        });
    }

    private void setLag(Lag lag) {
        loop.cancel(nextCheck);
        subscriber.setLag(lag);
        services.lagListener().accept(origin, lag);
    }

    private void warn() {
        if (warnings.allows(loop.steadyMillis())) {
            LOG.warn(
                    "The subscriber {} is slow and falls behind: {} bytes wait for it. Past {} bytes it loses QoS 0 messages, and any other message disconnects it.",
                    Text.quote(origin.displayName()),
                    backlogBytes,
                    services.backlogLimitBytes());
        }
    }
}
