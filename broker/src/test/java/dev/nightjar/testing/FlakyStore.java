package dev.nightjar.testing;

import dev.nightjar.internal.store.Change;
import dev.nightjar.internal.store.Changes;
import dev.nightjar.internal.store.MemoryStore;
import dev.nightjar.internal.store.Store;
import dev.nightjar.internal.store.StoreException;
import dev.nightjar.internal.store.StoreUsage;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;

/** A store that fails when told to, and forgets unsynced writes as a disk does when the power goes. */
public final class FlakyStore implements Store {
    private final TreeMap<byte[], byte[]> synced = new TreeMap<>(KEY_ORDER);
    private final List<SortedMap<byte[], byte[]>> unsynced = new ArrayList<>();
    private final long limitBytes;
    private final ArrayDeque<BegunSync> begunSyncs = new ArrayDeque<>();
    private MemoryStore current;
    boolean syncsInBackground;
    private BooleanSupplier fails = () -> false;
    private int syncs;
    private int writes;
    private long largestWriteBytes;

    private record BegunSync(int writes, CompletableFuture<Void> done) {}

    public FlakyStore(long limitBytes) {
        this.limitBytes = limitBytes;
        current = new MemoryStore(limitBytes);
    }

    /** Is asked before each write and sync. */
    public void failWhen(BooleanSupplier fails) {
        this.fails = fails;
    }

    /** Keeps what was synced and the first few writes after it. */
    public void losePower(int survivingWrites) {
        // The start that follows waits for its own sync.
        syncsInBackground = false;
        begunSyncs.clear();
        unsynced.stream().limit(survivingWrites).forEach(this::persist);
        unsynced.clear();
        current = new MemoryStore(limitBytes);
        current.write(Stores.changes(synced), 0);
    }

    private void persist(SortedMap<byte[], byte[]> changes) {
        changes.forEach((key, value) -> synced.compute(key, (_, old) -> value));
    }

    public int writes() {
        return writes;
    }

    /** Returns the heap that the largest write took. */
    public long largestWriteBytes() {
        return largestWriteBytes;
    }

    public int syncs() {
        return syncs;
    }

    /** Returns the first byte of each key but the clock's, in order. */
    public String keySpaces() {
        return Stores.contents(this).keySet().stream()
                .map(key -> Character.toString(HexFormat.fromHexDigits(key, 0, 2)))
                .filter(space -> !space.equals("t"))
                .collect(Collectors.joining());
    }

    @Override
    public byte[] get(byte[] key) {
        return current.get(key);
    }

    @Override
    public Cursor scan(byte[] from, byte[] to) {
        return current.scan(from, to);
    }

    @Override
    public void write(Changes changes, long freedBytes) {
        failIfTold();
        var copy = new TreeMap<byte[], byte[]>(KEY_ORDER);
        for (Change change : changes) {
            if (change.isNew() && get(change.key()) != null) {
                throw new AssertionError("a key that is said to be new has a value: " + (char) change.key()[0]);
            }
            copy.put(change.key(), change.value());
        }
        largestWriteBytes = Math.max(largestWriteBytes, changes.heapBytes());
        writes++;
        current.write(changes, freedBytes);
        unsynced.add(copy);
    }

    @Override
    public void sync() {
        failIfTold();
        unsynced.forEach(this::persist);
        unsynced.clear();
        syncs++;
    }

    @Override
    public CompletableFuture<Void> beginSync() {
        if (!syncsInBackground) {
            return Store.super.beginSync();
        }
        begunSyncs.add(new BegunSync(writes, new CompletableFuture<>()));
        return begunSyncs.getLast().done;
    }

    int begunSyncs() {
        return begunSyncs.size();
    }

    /** Ends the oldest sync, which covers only the writes before it. */
    void finishSync() {
        BegunSync oldest = begunSyncs.remove();
        if (fails.getAsBoolean()) {
            oldest.done.completeExceptionally(new StoreException("the disk failed"));
            begunSyncs.clear();
            return;
        }
        List<SortedMap<byte[], byte[]>> covered = unsynced.subList(0, unsynced.size() - (writes - oldest.writes));
        covered.forEach(this::persist);
        covered.clear();
        oldest.done.complete(null);
    }

    private void failIfTold() {
        if (fails.getAsBoolean()) {
            throw new StoreException("the disk failed");
        }
    }

    @Override
    public StoreUsage usage() {
        return current.usage();
    }

    @Override
    public void reopen() {
        losePower(unsynced.size() / 2);
    }

    @Override
    public void close() {}
}
