package dev.nightjar.internal.session;

import org.jspecify.annotations.Nullable;

/** Bounds the bytes on their way between threads. It closes at its limit and opens again at half. */
final class Gate {
    private long limitBytes;
    private long bytes;
    private volatile @Nullable Signal opening;

    Gate(long limitBytes) {
        this.limitBytes = limitBytes;
    }

    /** Returns what to wait for, or null while the gate is open. */
    @Nullable
    Signal opening() {
        return opening;
    }

    synchronized void narrowTo(long bytesAtMost) {
        limitBytes = Math.min(limitBytes, bytesAtMost);
    }

    synchronized void enter(long entering) {
        bytes += entering;
        if (bytes >= limitBytes && opening == null) {
            opening = new Signal();
        }
    }

    void leave(long leaving) {
        Signal opened;
        synchronized (this) {
            bytes -= leaving;
            opened = opening;
            if (opened == null || bytes > limitBytes / 2) {
                return;
            }
            opening = null;
        }
        opened.fire();
    }
}
