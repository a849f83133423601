package dev.nightjar.internal.queue;

import dev.nightjar.util.BoundedMap;
import java.lang.ref.WeakReference;
import java.util.HashMap;
import java.util.Map;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/** Remembers recently stored and read bodies, so that many queues share one copy on disk and one in memory. */
final class RecentBodies {
    private static final int CAPACITY = 4096;
    private static final int SHARED_ARRAY_BYTES = 32 << 10;

    private final Map<Long, Long> idByChecksum = new HashMap<>();
    private final Map<Long, Long> checksumById =
            BoundedMap.fifo(CAPACITY, (id, checksum) -> idByChecksum.remove(checksum, id));

    /** The garbage collector decides what is here, so it must not affect the state. */
    private final Map<Long, WeakReference<byte[]>> arrayById = BoundedMap.fifo(CAPACITY);

    static long checksum(MessageRange range) {
        var checksum = new CRC32C();
        checksum.update(range.data(), range.from(), range.size());
        return (long) range.size() << 32 | checksum.getValue();
    }

    /** Returns a body that probably has the same content, or null. */
    @Nullable
    Long idOf(long checksum) {
        return idByChecksum.get(checksum);
    }

    void stored(long id, long checksum) {
        idByChecksum.put(checksum, id);
        checksumById.put(id, checksum);
    }

    /** Returns the array that a connection may still be sending from, or null. */
    byte @Nullable [] array(long id) {
        WeakReference<byte[]> known = arrayById.get(id);
        return known == null ? null : known.get();
    }

    void read(long id, byte[] body) {
        if (body.length >= SHARED_ARRAY_BYTES) {
            arrayById.put(id, new WeakReference<>(body));
        }
    }

    void forget(long id) {
        arrayById.remove(id);
        Long checksum = checksumById.remove(id);
        if (checksum != null) {
            idByChecksum.remove(checksum, id);
        }
    }

    void forgetChecksums() {
        idByChecksum.clear();
        checksumById.clear();
    }
}
