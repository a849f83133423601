package dev.nightjar.storage.internal.journal;

import dev.nightjar.internal.store.Changes;
import java.nio.ByteBuffer;

/**
 * The start of a record. The changes follow, each as a kind, the lengths of key and value, the key and the value. The record
 * ends with a CRC32C of all that.
 *
 * @param salt that of the segment
 * @param position where in the segment the record begins
 * @param followsSync whether every earlier record had been synced when this one was written. Such a record begins a page.
 */
record RecordHeader(
        long salt, long position, long sequence, boolean followsSync, long garbageBytes, long changesBytes) {
    static final int BYTES = 5 * Long.BYTES + 1;
    static final int CHANGE_HEADER_BYTES = 1 + 2 * Integer.BYTES;

    // The kinds of change.
    static final byte DELETE = 0;
    static final byte PUT = 1;
    static final byte INSERT = 2;

    static long changesBytes(Changes changes) {
        return changes.bytes() + (long) CHANGE_HEADER_BYTES * changes.count();
    }

    static long recordBytes(long changesBytes) {
        return BYTES + changesBytes + Integer.BYTES;
    }

    static RecordHeader read(ByteBuffer in) {
        return new RecordHeader(in.getLong(), in.getLong(), in.getLong(), in.get() != 0, in.getLong(), in.getLong());
    }

    void write(ByteBuffer out) {
        out.putLong(salt).putLong(position).putLong(sequence).put((byte) (followsSync ? 1 : 0));
        out.putLong(garbageBytes).putLong(changesBytes);
    }

    long end() {
        return position + recordBytes(changesBytes);
    }
}
