package dev.nightjar.internal.store;

import static java.util.Objects.requireNonNull;

import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** A store on the heap. */
public final class MemoryStore implements Store {
    private static final int ENTRY_BYTES = 80;

    private final TreeMap<byte[], byte[]> entries = new TreeMap<>(KEY_ORDER);
    private final long limitBytes;
    private long usedBytes;

    public MemoryStore(long limitBytes) {
        this.limitBytes = limitBytes;
    }

    @Override
    public byte @Nullable [] get(byte[] key) {
        return entries.get(key);
    }

    @Override
    public Cursor scan(byte[] from, byte[] to) {
        return new Cursor() {
            private Map.@Nullable Entry<byte[], byte[]> entry = entries.ceilingEntry(from);

            @Override
            public byte @Nullable [] key() {
                return entry == null || KEY_ORDER.compare(entry.getKey(), to) >= 0 ? null : entry.getKey();
            }

            @Override
            public byte[] value() {
                return requireNonNull(entry).getValue();
            }

            @Override
            public void next() {
                entry = entries.higherEntry(requireNonNull(entry).getKey());
            }

            @Override
            public void seek(byte[] key) {
                entry = entries.ceilingEntry(key);
            }

            @Override
            public void close() {}
        };
    }

    @Override
    public void write(Changes changes, long freedBytes) {
        for (Change change : changes) {
            byte[] old = change.value == null ? entries.remove(change.key) : entries.put(change.key, change.value);
            usedBytes += size(change.key, change.value) - size(change.key, old);
        }
    }

    private static long size(byte[] key, byte @Nullable [] value) {
        return value == null ? 0 : (long) ENTRY_BYTES + key.length + value.length;
    }

    @Override
    public void sync() {}

    @Override
    public StoreUsage usage() {
        return new StoreUsage(usedBytes, limitBytes, limitBytes / 8);
    }

    @Override
    public void reopen() {}

    @Override
    public void close() {
        entries.clear();
        usedBytes = 0;
    }
}
