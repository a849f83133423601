package dev.nightjar.store;

import dev.nightjar.wire.Bytes;
import dev.nightjar.wire.Publication;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;

/** A stored list of things to look at again, in order of time. */
public final class Deadlines {
    private static final int TAKEN_AT_ONCE = 32;
    private static final int ROUNDS_PER_BATCH = 32;

    private final Transaction transaction;
    private final KeySpace space;
    /** No entry is earlier. Scans begin here, so that they do not wade through what was deleted. */
    private long earliestMillis;

    public Deadlines(Transaction transaction, KeySpace space) {
        this.transaction = transaction;
        this.space = space;
        takeDue(-1, 0);
    }

    public void add(long atMillis, byte[] subject) {
        if (atMillis != Publication.NEVER) {
            transaction.put(key(atMillis, subject), Bytes.NONE);
            earliestMillis = Math.min(earliestMillis, atMillis);
        }
    }

    public void remove(long atMillis, byte[] subject) {
        if (atMillis != Publication.NEVER) {
            transaction.delete(key(atMillis, subject));
        }
    }

    /** Returns a time before which nothing is due, which is {@link Publication#NEVER} only if the list is empty. */
    public long earliestMillis() {
        return earliestMillis;
    }

    /** Handles subjects whose time has come, until the batch has done enough: the rest wait for the next. */
    public void handleDue(long nowMillis, Consumer<byte[]> handler) {
        for (int round = 0;
                round < ROUNDS_PER_BATCH && earliestMillis <= nowMillis && !transaction.isLarge();
                round++) {
            takeDue(nowMillis, TAKEN_AT_ONCE).forEach(handler);
        }
    }

    private List<byte[]> takeDue(long nowMillis, int most) {
        var subjects = new ArrayList<byte[]>();
        try (Store.Cursor cursor = transaction.scan(space.key(earliestMillis), space.end())) {
            for (byte[] key; (key = cursor.key()) != null; cursor.next()) {
                earliestMillis = Bytes.getLong(key, 1);
                if (earliestMillis > nowMillis || subjects.size() == most) {
                    return subjects;
                }
                subjects.add(Arrays.copyOfRange(key, 1 + Long.BYTES, key.length));
                transaction.delete(key);
            }
        }
        earliestMillis = Publication.NEVER;
        return subjects;
    }

    private byte[] key(long atMillis, byte[] subject) {
        return space.key().i64(atMillis).bytes(subject).toBytes();
    }
}
