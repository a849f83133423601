package dev.nightjar.internal.loop;

import org.jspecify.annotations.Nullable;

/** Bounds the bytes on their way between threads. It closes at its limit, and opens again at half of it. */
public final class ByteGate {
    private long limitBytes;
    private long bytes;
    private volatile @Nullable Latch closedUntil;

    public ByteGate(long limitBytes) {
        this.limitBytes = limitBytes;
    }

    /** Returns what to wait for, or null while the gate is open. */
    @Nullable
    Latch closedUntil() {
        return closedUntil;
    }

    public synchronized void lowerLimitTo(long bytesAtMost) {
        limitBytes = Math.min(limitBytes, bytesAtMost);
    }

    public synchronized void enter(long entering) {
        bytes += entering;
        if (bytes >= limitBytes && closedUntil == null) {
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
