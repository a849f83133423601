package dev.nightjar.cluster.internal.replica;

import java.nio.ByteBuffer;
import java.util.List;

/** An entry of this node that must be sent to the leader until it is applied. It stays the same object until then. */
public final class PendingEntry {
    final LogEntry entry;

    /** The submitted bytes to report once it is applied. */
    final long submittedBytes;

    final int urgentCommands;
    final long madeAtNanos = System.nanoTime();

    PendingEntry(LogEntry entry, long submittedBytes, int urgentCommands) {
        this.urgentCommands = urgentCommands;
        this.entry = entry;
        this.submittedBytes = submittedBytes;
    }

    /** Returns the entry's bytes, in pieces. */
    public List<ByteBuffer> bytes() {
        return entry.toBuffers();
    }
}
