package dev.nightjar.internal.loop;

import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * Bounds the bytes on their way between threads. It closes at its limit, and opens again at half of it. While it is closed,
 * some small requests still pass, so that they do not wait behind every large one that is in line.
 */
public final class ByteGate {
    private static final int SMALL_BYTES = 4096;

    /** What a request costs beyond its own size. */
    private static final int REQUEST_BYTES = 128;

    /** What small requests may still add before the gate opens again. */
    private final AtomicLong allowanceBytes = new AtomicLong();

    private long limitBytes;
    private long bytes;
    private volatile @Nullable Latch closedUntil;

    public ByteGate(long limitBytes) {
        this.limitBytes = limitBytes;
    }

    /** Returns what a request of this size must wait for, or null if it may pass. */
    @Nullable
    Latch closedUntil(long requestBytes) {
        Latch latch = closedUntil;
        boolean passes = latch == null
                || (requestBytes <= SMALL_BYTES && allowanceBytes.addAndGet(-REQUEST_BYTES - requestBytes) >= 0);
        return passes ? null : latch;
    }

    public synchronized void lowerLimitTo(long bytesAtMost) {
        limitBytes = Math.min(limitBytes, bytesAtMost);
    }

    public synchronized void enter(long entering) {
        bytes += entering;
        if (bytes >= limitBytes && closedUntil == null) {
            allowanceBytes.set(limitBytes / 8);
            closedUntil = new Latch();
        }
    }

    public void leave(long leaving) {
        Latch latch;
        synchronized (this) {
            bytes -= leaving;
            latch = closedUntil;
            if (latch == null || bytes > limitBytes / 2) {
                return;
            }
            closedUntil = null;
        }
        latch.open();
    }
}
