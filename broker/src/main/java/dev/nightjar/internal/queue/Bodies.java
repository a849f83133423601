package dev.nightjar.internal.queue;

import dev.nightjar.internal.store.KeySpace;
import dev.nightjar.internal.store.StoreException;
import dev.nightjar.internal.store.Transaction;
import dev.nightjar.mqtt.codec.Bytes;
import dev.nightjar.mqtt.codec.Writer;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** Message bodies: the records of larger ranges, each stored once however many queues refer to it. */
final class Bodies {
    private final Transaction transaction;
    /** The reference count of each body that this commit touched. */
    private final Map<Long, Integer> references = new HashMap<>();

    private final Set<Long> withStoredCount = new HashSet<>();
    private final RecentBodies recent = new RecentBodies();
    private @Nullable MessageRange lastAdded;
    private long lastId;

    Bodies(Transaction transaction) {
        this.transaction = transaction;
    }

    /** Stores a range's records, unless they are known to be stored already, and returns the body's id. */
    long add(MessageRange range, Sharing sharing, LongSupplier newId) {
        MessageRange last = lastAdded;
        if (last == null || !hasSameRecords(last, range)) {
            lastAdded = range;
            lastId = sharing == Sharing.LATER_COMMITS ? findOrInsert(range, newId) : insert(range, newId.getAsLong());
        }
        references.merge(lastId, 1, Integer::sum);
        return lastId;
    }

    /** Compares content, since whether two ranges share an array depends on caches, in which replicas differ. */
    @SuppressWarnings("ReferenceEquality") // It asks whether they are the same object.
    private static boolean hasSameRecords(MessageRange one, MessageRange other) {
        return one.size() == other.size()
                && ((one.data() == other.data() && one.from() == other.from())
                        || Arrays.equals(one.data(), one.from(), one.to(), other.data(), other.from(), other.to()));
    }

    private long findOrInsert(MessageRange range, LongSupplier newId) {
        long checksum = RecentBodies.checksum(range);
        Long known = recent.idOf(checksum);
        if (known != null && Arrays.equals(get(known), 0, range.size(), range.data(), range.from(), range.to())) {
            references.computeIfAbsent(known, this::storedReferences);
            return known;
        }
        long id = insert(range, newId.getAsLong());
        recent.stored(id, checksum);
        return id;
    }

    private long insert(MessageRange range, long id) {
        boolean whole = range.size() == range.data().length;
        transaction.budget().spend(whole ? 0 : range.size());
        transaction.insert(
                KeySpace.BODY.key(id),
                whole ? range.data() : Arrays.copyOfRange(range.data(), range.from(), range.to()));
        return id;
    }

    byte[] get(long id) {
        byte[] body = recent.array(id);
        if (body != null) {
            return body;
        }
        body = transaction.get(KeySpace.BODY.key(id));
        if (body == null) {
            throw new StoreException("the store has lost the body of queued messages (id " + id + ")");
        }
        recent.read(id, body);
        return body;
    }

    void release(long id, int size) {
        int left = references.computeIfAbsent(id, this::storedReferences) - 1;
        references.put(id, left);
        transaction.freed(left == 0 ? size : 0);
    }

    private int storedReferences(long id) {
        byte[] count = transaction.get(KeySpace.BODY_REFERENCES.key(id));
        if (count == null) {
            return 1;
        }
        withStoredCount.add(id);
        return Bytes.getInt(count, 0);
    }

    void forgetRecent() {
        recent.forgetChecksums();
    }

    void save() {
        references.forEach((id, count) -> {
            if (count > 1) {
                byte[] key = KeySpace.BODY_REFERENCES.key(id);
                byte[] value = new Writer().u32(count).toBytes();
                if (withStoredCount.contains(id)) {
                    transaction.put(key, value);
                } else {
                    transaction.insert(key, value);
                }
            } else if (withStoredCount.contains(id)) {
                transaction.delete(KeySpace.BODY_REFERENCES.key(id));
            }
            if (count == 0) {
                transaction.delete(KeySpace.BODY.key(id));
                recent.forget(id);
            }
        });
        references.clear();
        withStoredCount.clear();
        lastAdded = null;
    }
}
