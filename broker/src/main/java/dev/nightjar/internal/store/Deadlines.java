package dev.nightjar.internal.store;

import dev.nightjar.mqtt.codec.Bytes;
import dev.nightjar.mqtt.codec.MessageView;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;

/** A stored list of deadlines in order of time, each with a subject such as the key of what expires. */
public final class Deadlines {
    private static final int TAKEN_AT_ONCE = 32;
    private static final int ROUNDS_PER_COMMIT = 32;

    private final Transaction transaction;
    private final KeySpace space;
    /** No entry has a lower key. Scans begin here, so that they skip the tombstones of deleted entries. */
    private byte[] lowestKey;

    public Deadlines(Transaction transaction, KeySpace space) {
        this.transaction = transaction;
        this.space = space;
        lowestKey = space.key(0);
        takeDue(-1, 0);
    }

    /** Adds a subject that is not in the list for this time. */
    public void add(long atMillis, byte[] subject) {
        if (atMillis != MessageView.NEVER) {
            byte[] key = key(atMillis, subject);
            transaction.insert(key, Bytes.NONE);
            lowestKey = Store.KEY_ORDER.compare(key, lowestKey) < 0 ? key : lowestKey;
        }
    }

    public void remove(long atMillis, byte[] subject) {
        if (atMillis != MessageView.NEVER) {
            transaction.delete(key(atMillis, subject));
        }
    }

    /** Returns a time before which nothing is due, which is {@link MessageView#NEVER} only if the list is empty. */
    public long earliestMillis() {
        return Bytes.getLong(lowestKey, 1);
    }

    /** Handles the subjects that are due, until the commit has done enough. The rest wait for the next. */
    public void handleDue(long nowMillis, Consumer<byte[]> handler) {
        for (int round = 0;
                round < ROUNDS_PER_COMMIT
                        && earliestMillis() <= nowMillis
                        && !transaction.isLarge()
                        && transaction.budget().hasBytesLeft();
                round++) {
            takeDue(nowMillis, TAKEN_AT_ONCE).forEach(handler);
        }
    }

    private List<byte[]> takeDue(long nowMillis, int limit) {
        var subjects = new ArrayList<byte[]>();
        try (Store.Cursor cursor = transaction.scan(lowestKey, space.end())) {
            for (byte[] key; (key = cursor.key()) != null; cursor.next()) {
                lowestKey = key;
                if (earliestMillis() > nowMillis || subjects.size() == limit) {
                    return subjects;
                }
                subjects.add(Arrays.copyOfRange(key, 1 + Long.BYTES, key.length));
                transaction.delete(key);
            }
        }
        lowestKey = space.key(MessageView.NEVER);
        return subjects;
    }

    private byte[] key(long atMillis, byte[] subject) {
        return space.key().i64(atMillis).bytes(subject).toBytes();
    }
}
