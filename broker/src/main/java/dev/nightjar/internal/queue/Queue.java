package dev.nightjar.internal.queue;

import dev.nightjar.internal.store.CommitBudget;
import dev.nightjar.internal.store.Store;
import dev.nightjar.mqtt.codec.DeliveryOptions;
import dev.nightjar.mqtt.codec.MessageView;
import dev.nightjar.mqtt.codec.Reader;
import dev.nightjar.mqtt.codec.Writer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The messages that wait for one session or shared group, numbered in the order of their delivery. */
public final class Queue {

    private static final int RANGE_HEAP_BYTES = 64;
    private static final int PURGE_PAGE_BYTES = 256 << 10;
    private static final long SWEEP_AGAIN_MILLIS = 60_000;
    private static final long NO_CHUNK = Long.MAX_VALUE;

    /** The session or group that a queue belongs to. */
    public interface Owner {
        String name();

        /** Tells whether a connection may be sending from the queue. */
        boolean isConnected();
    }

    /** Hears of messages that expire in a queue, just before they are deleted. */
    public interface ExpiryListener {
        /** The stream loads the messages only if it is consumed, which must happen during the call. */
        void onExpired(Owner owner, long count, Stream<MessageRange> ranges);
    }

    private ChunkStore store;
    private List<Queue> changedQueues;
    private long id;
    private @Nullable Owner owner;
    private Progress progress = new Progress();
    private long tail;
    /** No range from a shared group lies at or past this number. */
    private long assignedEnd;

    private long storedMessages;
    private long storedBytes;
    private long trimmedTo;
    /** No stored chunk ends before this number. */
    private long firstChunkEnd = NO_CHUNK;

    /** What this commit acknowledged while an older message was still unacknowledged. */
    private @Nullable SequenceSet acknowledgedAhead;

    private @Nullable Chunk open;
    /** Null unless it lists all of the stored chunks. */
    private @Nullable ChunkIndex index;

    /** Since when messages have only been added, and what the queue held then. Neither is stored. */
    private long growingSinceMillis = MessageView.NEVER;

    private long bytesBeforeGrowing;

    private boolean changed;
    boolean awaitsTrim;

    Queue(ChunkStore store, List<Queue> changedQueues, long id) {
        this.store = store;
        this.changedQueues = changedQueues;
        this.id = id;
    }

    public long id() {
        return id;
    }

    void setOwner(Owner owner) {
        this.owner = owner;
    }

    public @Nullable Owner owner() {
        return owner;
    }

    private boolean isSending() {
        return owner != null && owner.isConnected();
    }

    boolean isIn(ChunkStore other) {
        return store == other;
    }

    public Progress progress() {
        return progress;
    }

    public long tail() {
        return tail;
    }

    public long assignedEnd() {
        return assignedEnd;
    }

    /** Counts the messages that are neither acknowledged nor known to have expired. */
    public long size() {
        return Math.min(
                storedMessages, tail - progress.head() - progress.acknowledged().size());
    }

    public boolean isUnacknowledged(long number) {
        return number < tail && progress.countUnacknowledged(number, number + 1) > 0;
    }

    /** Estimates the size of the messages that {@link #size()} counts. */
    public long unacknowledgedBytes() {
        return storedMessages == 0 ? 0 : (long) ((double) storedBytes * size() / storedMessages);
    }

    /** Returns what the queue takes in the store, counting shared bodies in full. */
    public long bytes() {
        return progress.head() == tail ? 0 : storedBytes;
    }

    /** Returns for how long messages have been added and none has left, or 0. */
    public long growingMillis(long nowMillis) {
        return growingSinceMillis == MessageView.NEVER ? 0 : nowMillis - growingSinceMillis;
    }

    /** Returns how much was added in that time. */
    public long grownBytes() {
        return growingSinceMillis == MessageView.NEVER ? 0 : storedBytes - bytesBeforeGrowing;
    }

    /** Adds a range, and returns it with its sequence numbers. */
    public MessageRange append(
            MessageRange range, DeliveryOptions options, @Nullable SharedAssignment assignment, Sharing sharing) {
        MessageRange placed = range.placed(tail, options, assignment);
        tail = placed.end();
        if (assignment != null) {
            assignedEnd = tail;
        }
        if (growingSinceMillis == MessageView.NEVER) {
            growingSinceMillis = store.nowMillis;
            bytesBeforeGrowing = storedBytes;
        }
        return store(placed, sharing);
    }

    private MessageRange store(MessageRange range, Sharing sharing) {
        if (open == null) {
            open = new Chunk();
        }
        long before = open.storedBytes;
        Chunk.Item item = store.newItem(range, sharing);
        open.add(item);
        store.openChunkBytes += open.storedBytes - before;
        resize(range.count(), range.size());
        if (open.isFull()) {
            closeChunk();
        }
        return item.range();
    }

    private void resize(long messages, long bytes) {
        store.resized(messages, storedBytes, storedBytes + bytes);
        storedMessages += messages;
        storedBytes += bytes;
        growingSinceMillis = messages < 0 ? MessageView.NEVER : growingSinceMillis;
        markChanged();
    }

    void markChanged() {
        if (!changed) {
            changed = true;
            store.spend(CommitBudget.QUEUE_BYTES);
            changedQueues.add(this);
        }
    }

    private void closeChunk() {
        if (open != null) {
            long end = open.items.get(open.items.size() - 1).range().end();
            if (firstChunkEnd == NO_CHUNK && isSending()) {
                index = new ChunkIndex();
            }
            index = index != null && index.add(end) ? index : null;
            store.insert(Chunk.key(id, end), open);
            store.openChunkBytes -= open.storedBytes;
            firstChunkEnd = Math.min(firstChunkEnd, end);
            open = null;
        }
    }

    /** Reads from a sequence number on, until about the given size is reached. */
    public Page read(long from, int maxBytes) {
        closeChunk();
        Page page = peek(from, maxBytes);
        page.ranges().forEach(range -> store.spend(CommitBudget.KEY_BYTES + RANGE_HEAP_BYTES + range.size()));
        return page;
    }

    /** Like {@link #read}, but changes nothing and is charged to no budget, so replicas need not all do it. */
    public Page peek(long from, int maxBytes) {
        var ranges = new ArrayList<MessageRange>();
        long bytes = 0;
        try (Store.Cursor cursor = chunksAfter(from)) {
            for (boolean isStored = true; isStored; ) {
                isStored = cursor.key() != null;
                Chunk chunk = isStored ? Chunk.of(cursor.value()) : open;
                for (Chunk.Item item : chunk == null ? List.<Chunk.Item>of() : chunk.items) {
                    if (item.range().end() > from) {
                        MessageRange range = store.load(item);
                        ranges.add(range.slice(Math.max(from, range.first()), range.end()));
                        bytes += RANGE_HEAP_BYTES + item.size();
                        if (bytes >= maxBytes) {
                            return new Page(from, ranges, range.end());
                        }
                    }
                }
                if (isStored) {
                    cursor.next();
                }
            }
        }
        return new Page(from, ranges, tail);
    }

    private Store.Cursor chunksAfter(long number) {
        return store.scan(id, number, tail, index);
    }

    /** Deletes a stored chunk, but for the ranges that are kept. */
    private void replaceChunk(byte[] key, Chunk old, @Nullable Chunk kept) {
        store.delete(key, old);
        if (kept != null && !kept.items.isEmpty()) {
            store.insert(key, kept);
        } else if (index != null) {
            index.remove(Chunk.end(key));
        }
    }

    /** Acknowledges the messages from {@code start} to before {@code stop}. */
    public void acknowledge(long start, long stop) {
        progress.acknowledge(start, stop);
        growingSinceMillis = MessageView.NEVER;
        markChanged();
        if (progress.head() < start) {
            acknowledgedAhead = acknowledgedAhead == null ? new SequenceSet() : acknowledgedAhead;
            acknowledgedAhead.add(start, stop);
        }
    }

    public void markPubrecReceived(SequenceSet numbers) {
        progress.awaitingPubcomp().addAll(numbers);
        markChanged();
    }

    /** Tells whether the send limit moved. If so, it must be synced before the session hears of it. */
    public boolean advanceSendLimit() {
        markChanged();
        return progress.advanceSendLimit();
    }

    /** Returns the newest of the ranges that have not been sent, up to about the given size. */
    public List<MessageRange> newestUnsent(int maxBytes) {
        long fitting = 1 + maxBytes * storedMessages / Math.max(1, storedBytes);
        long from = Math.max(Math.max(progress.head(), progress.sent()), tail - fitting);
        return peek(from, maxBytes).ranges().stream()
                .filter(range -> progress.countUnacknowledged(range.first(), range.end()) > 0)
                .toList();
    }

    /** Acknowledges all but the QoS 2 messages that may have been sent, and returns how many it removed. */
    public long purge() {
        closeChunk();
        long before = size();
        long unsent = Math.max(progress.head(), progress.sent());
        for (long from = progress.head(); from < unsent; ) {
            Page page = read(from, PURGE_PAGE_BYTES);
            page.ranges().stream()
                    .filter(range -> range.deliveryQos() < 2)
                    .forEach(range -> acknowledge(range.first(), range.end()));
            from = page.to();
        }
        acknowledge(unsent, tail);
        advanceSendLimit();
        return before - size();
    }

    /** Deletes the queue. Its space is freed over the next commits. */
    public void abandon() {
        closeChunk();
        owner = null;
        acknowledge(progress.head(), tail);
    }

    /** Deletes a loaded queue that has no owner. It is saved when its turn to be trimmed comes. */
    void abandonLoaded() {
        progress.acknowledge(progress.head(), tail);
    }

    /** Deletes all chunks, and returns the messages from the head on. */
    List<MessageRange> removeAll() {
        List<MessageRange> ranges = read(progress.head(), Integer.MAX_VALUE).ranges();
        trim(Long.MAX_VALUE, Integer.MAX_VALUE);
        return ranges;
    }

    /** Continues in another store, under a new id, with what {@link #removeAll} returned. */
    void refill(ChunkStore target, List<Queue> changedInTarget, List<MessageRange> ranges) {
        store = target;
        changedQueues = changedInTarget;
        id = target.newId();
        changed = false;
        awaitsTrim = false;
        markChanged();
        trimmedTo = progress.head();
        ranges.forEach(range -> store(range, Sharing.NONE));
    }

    /** Drops a chunk's expired ranges, except those that may have been sent. */
    void expire(byte[] key, Chunk chunk, ExpiryListener listener) {
        long nowMillis = store.nowMillis;
        boolean sending = isSending();
        long unsent = sending ? progress.sendLimit() : progress.sent();
        var kept = new Chunk();
        long sweepAt = MessageView.NEVER;
        var expired = new ArrayList<Chunk.Item>();
        for (Chunk.Item item : chunk.items) {
            MessageRange range = item.range();
            if (range.expiresAt() <= nowMillis && range.first() >= unsent) {
                expired.add(item);
            } else {
                kept.add(item);
                long again = sending ? nowMillis + SWEEP_AGAIN_MILLIS : MessageView.NEVER;
                sweepAt = Math.min(sweepAt, range.expiresAt() > nowMillis ? range.expiresAt() : again);
            }
        }
        long count = expired.stream().mapToLong(this::countUnacknowledged).sum();
        if (owner != null && count > 0) {
            listener.onExpired(
                    owner,
                    count,
                    expired.stream()
                            .filter(item -> countUnacknowledged(item) > 0)
                            .map(store::load));
        }
        expired.forEach(this::drop);
        kept.sweepAt = sweepAt;
        replaceChunk(key, chunk, kept);
    }

    private long countUnacknowledged(Chunk.Item item) {
        return progress.countUnacknowledged(item.range().first(), item.range().end());
    }

    /**
     * Drops the unsent messages that fail a test, from a number on and for about so many bytes, and returns how far it
     * came. What a shared group assigned stays, since the group may still reassign it.
     */
    public long keepOnly(long from, int maxBytes, Predicate<MessageView> test) {
        closeChunk();
        long unsent = Math.max(progress.head(), progress.sent());
        long bytes = 0;
        try (Store.Cursor cursor = chunksAfter(Math.max(from, unsent))) {
            for (byte[] key; (key = cursor.key()) != null; cursor.next()) {
                Chunk chunk = Chunk.of(cursor.value());
                var kept = new Chunk();
                for (Chunk.Item item : chunk.items) {
                    bytes += item.size();
                    store.spend(item.size());
                    boolean exempt =
                            item.range().first() < unsent || item.range().assignment() != null;
                    keep(
                            kept,
                            item,
                            exempt ? List.of(item.range()) : store.load(item).passing(test));
                }
                if (!kept.items.equals(chunk.items)) {
                    replaceChunk(key, chunk, kept);
                }
                if (bytes >= maxBytes) {
                    return Chunk.end(key);
                }
            }
        }
        return tail;
    }

    private void keep(Chunk kept, Chunk.Item item, List<MessageRange> parts) {
        if (parts.size() == 1 && parts.getFirst().count() == item.range().count()) {
            kept.add(item);
            return;
        }
        drop(item);
        for (MessageRange part : parts) {
            kept.add(store.newItem(part, Sharing.NONE));
            resize(part.count(), part.size());
        }
    }

    private void drop(Chunk.Item item) {
        store.release(item);
        resize(-item.range().count(), -item.size());
    }

    /** Deletes the chunks that end by a number, up to an allowance of ranges. Returns what is left of the allowance. */
    private int trim(long upTo, int allowance) {
        if (upTo < firstChunkEnd || allowance <= 0) {
            return allowance;
        }
        try (Store.Cursor cursor = chunksAfter(trimmedTo)) {
            for (byte[] key; (key = cursor.key()) != null; cursor.next()) {
                firstChunkEnd = Chunk.end(key);
                if (firstChunkEnd > upTo || allowance <= 0) {
                    return allowance;
                }
                Chunk chunk = Chunk.of(cursor.value());
                chunk.items.forEach(this::drop);
                replaceChunk(key, chunk, null);
                trimmedTo = firstChunkEnd;
                allowance -= chunk.items.size();
            }
        }
        firstChunkEnd = NO_CHUNK;
        return allowance;
    }

    /** Deletes wholly acknowledged chunks past the head, so that one unacknowledged message does not pin them. */
    private void trimAhead(long start, long stop) {
        if (stop <= progress.head()) {
            return;
        }
        try (Store.Cursor cursor = chunksAfter(Math.max(start, progress.head()))) {
            for (byte[] key;
                    (key = cursor.key()) != null
                            && Chunk.end(key) <= progress.acknowledged().firstAbsent(start);
                    cursor.next()) {
                Chunk chunk = Chunk.of(cursor.value());
                if (progress.countUnacknowledged(chunk.items.getFirst().range().first(), Chunk.end(key)) == 0) {
                    chunk.items.forEach(this::drop);
                    replaceChunk(key, chunk, null);
                }
            }
        }
    }

    /** Writes the open chunk and deletes acknowledged ones, up to an allowance of ranges. Returns what is left of it. */
    int finishCommit(int allowance) {
        closeChunk();
        int left = trim(progress.head(), allowance);
        if (acknowledgedAhead != null) {
            acknowledgedAhead.forEach(this::trimAhead);
            acknowledgedAhead = null;
        }
        if (!isSending() || firstChunkEnd == NO_CHUNK) {
            index = null;
        }
        changed = false;
        return left;
    }

    /** Tells whether the queue was abandoned and its last chunk is gone. */
    boolean isDeleted() {
        return owner == null && storedMessages == 0;
    }

    byte[] toBytes() {
        var out = new Writer()
                .i64(tail)
                .i64(assignedEnd)
                .i64(storedMessages)
                .i64(storedBytes)
                .i64(trimmedTo);
        progress.write(out);
        return out.toBytes();
    }

    boolean needsTrim() {
        return storedMessages > 0 && progress.head() >= firstChunkEnd;
    }

    /** Forgets what the stored record does not say. */
    void normalize() {
        firstChunkEnd = trimmedTo + 1;
        awaitsTrim = false;
    }

    void load(Reader in) {
        tail = in.i64();
        assignedEnd = in.i64();
        storedMessages = in.i64();
        storedBytes = in.i64();
        trimmedTo = in.i64();
        progress = Progress.read(in);
        normalize();
        store.resized(storedMessages, 0, storedBytes);
    }
}
