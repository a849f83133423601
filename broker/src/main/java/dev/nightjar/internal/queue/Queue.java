package dev.nightjar.internal.queue;

import dev.nightjar.internal.store.CommitBudget;
import dev.nightjar.internal.store.KeySpace;
import dev.nightjar.internal.store.Store;
import dev.nightjar.mqtt.codec.DeliveryOptions;
import dev.nightjar.mqtt.codec.MessageView;
import dev.nightjar.mqtt.codec.Reader;
import dev.nightjar.mqtt.codec.Writer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The messages that wait for one session or shared group, numbered in the order of their delivery. */
public final class Queue {

    private static final int RUN_HEAP_BYTES = 64;
    private static final int PURGE_PAGE_BYTES = 256 << 10;
    private static final long SWEEP_AGAIN_MILLIS = 60_000;
    private static final long NO_SEGMENT = Long.MAX_VALUE;

    /** The session or group that a queue belongs to. */
    public interface Owner {
        String name();

        /** Tells whether a connection may be sending from the queue. */
        boolean isConnected();

        void expired(long count);

        /** Hears which messages are about to be swept. Loading them is costly. */
        void expiring(Supplier<MessageRange> run);
    }

    private QueueStore store;
    private long id;
    private @Nullable Owner owner;
    private Progress progress = new Progress();
    private long tail;
    /** No run from a shared group lies at or past this number. */
    private long groupsEnd;

    private long storedMessages;
    private long storedBytes;
    private long trimmedTo;
    /** No stored segment ends before this number. */
    private long firstSegmentEnd = NO_SEGMENT;

    /** What this batch settled while an older message stayed open. */
    private @Nullable SequenceSet settledAhead;

    private @Nullable Segment open;
    /** Null unless it lists all of the stored segments. */
    private @Nullable SegmentIndex index;

    /** Since when messages have only been added, and what the queue held then. Neither is stored. */
    private long growingSinceMillis = MessageView.NEVER;

    private long bytesBeforeGrowing;

    boolean changed;
    boolean awaitsTrim;

    Queue(QueueStore store, long id) {
        this.store = store;
        this.id = id;
    }

    public long id() {
        return id;
    }

    public void belongTo(Owner owner) {
        this.owner = owner;
    }

    public @Nullable Owner owner() {
        return owner;
    }

    private boolean isSending() {
        return owner != null && owner.isConnected();
    }

    public boolean isIn(QueueStore other) {
        return store == other;
    }

    public Progress progress() {
        return progress;
    }

    public long tail() {
        return tail;
    }

    public long groupsEnd() {
        return groupsEnd;
    }

    /** Counts the messages that are neither settled nor known to have expired. */
    public long size() {
        return Math.min(
                storedMessages, tail - progress.head() - progress.acknowledged().size());
    }

    /** Tells whether the message with this number is not settled. */
    public boolean isOpen(long number) {
        return number < tail && progress.countOpen(number, number + 1) > 0;
    }

    /** Estimates the size of the messages that {@link #size()} counts. */
    public long openBytes() {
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

    void inheritGrowth(Queue earlier) {
        growingSinceMillis = earlier.growingSinceMillis;
        bytesBeforeGrowing = earlier.bytesBeforeGrowing;
    }

    /** Adds a run, and returns it with its sequence numbers. */
    public MessageRange append(
            MessageRange range, DeliveryOptions options, @Nullable SharedAssignment assignment, Sharing sharing) {
        MessageRange placed = range.placed(tail, options, assignment);
        tail = placed.end();
        if (assignment != null) {
            groupsEnd = tail;
        }
        if (growingSinceMillis == MessageView.NEVER) {
            growingSinceMillis = store.nowMillis;
            bytesBeforeGrowing = storedBytes;
        }
        return store(placed, sharing);
    }

    private Segment.Item item(MessageRange range, Sharing sharing) {
        var item = new Segment.Item(
                range, range.size() <= sharing.inlineBytes ? 0 : store.addBody(range, sharing), range.size());
        store.budget.spend(CommitBudget.APPEND_BYTES + item.copiedBytes());
        // The stored array takes the place of an equal one, which is then free to go.
        return sharing == Sharing.LATER_COMMITS ? new Segment.Item(store.load(item), item.body(), item.size()) : item;
    }

    private MessageRange store(MessageRange range, Sharing sharing) {
        if (open == null) {
            open = new Segment();
        }
        long before = open.storedBytes;
        Segment.Item item = item(range, sharing);
        open.add(item);
        store.openSegmentBytes += open.storedBytes - before;
        resize(range.count(), range.size());
        if (open.isFull()) {
            closeSegment();
        }
        return item.range();
    }

    private void resize(long messages, long bytes) {
        store.resized(messages, storedBytes, storedBytes + bytes);
        storedMessages += messages;
        storedBytes += bytes;
        growingSinceMillis = messages < 0 ? MessageView.NEVER : growingSinceMillis;
        store.changed(this);
    }

    private void closeSegment() {
        if (open != null) {
            long end = open.items.get(open.items.size() - 1).range().end();
            if (firstSegmentEnd == NO_SEGMENT && isSending()) {
                index = new SegmentIndex();
            }
            index = index != null && index.add(end) ? index : null;
            store.insertSegment(Segment.key(id, end), open);
            store.openSegmentBytes -= open.storedBytes;
            firstSegmentEnd = Math.min(firstSegmentEnd, end);
            open = null;
        }
    }

    /** Reads from a sequence number on, until about the given size is reached. */
    public Page read(long from, int mostBytes) {
        Page page = peek(from, mostBytes);
        page.ranges().forEach(range -> store.budget.spend(CommitBudget.KEY_BYTES + RUN_HEAP_BYTES + range.size()));
        return page;
    }

    /** Reads for a trace or a list. That is free, since only some replicas do it. */
    public Page peek(long from, int mostBytes) {
        closeSegment();
        var runs = new ArrayList<MessageRange>();
        long bytes = 0;
        try (Store.Cursor cursor = segmentsAfter(from)) {
            for (; cursor.key() != null; cursor.next()) {
                for (Segment.Item item : Segment.of(cursor.value()).items) {
                    if (item.range().end() > from) {
                        MessageRange range = store.load(item);
                        runs.add(range.slice(Math.max(from, range.first()), range.end()));
                        bytes += RUN_HEAP_BYTES + item.size();
                        if (bytes >= mostBytes) {
                            return new Page(from, runs, range.end());
                        }
                    }
                }
            }
        }
        return new Page(from, runs, tail);
    }

    private Store.Cursor segmentsAfter(long number) {
        return index != null
                ? index.scan(store.transaction, id, number + 1)
                : store.transaction.scan(Segment.key(id, number + 1), Segment.key(id, tail + 1));
    }

    /** Deletes a stored segment, but for the runs that are kept. */
    private void replaceSegment(byte[] key, Segment old, @Nullable Segment kept) {
        store.deleteSegment(key, old);
        if (kept != null && !kept.items.isEmpty()) {
            store.insertSegment(key, kept);
        } else if (index != null) {
            index.remove(Segment.end(key));
        }
    }

    /** Is done with the messages from {@code start} to before {@code stop}. */
    public void acknowledge(long start, long stop) {
        progress.acknowledge(start, stop);
        growingSinceMillis = MessageView.NEVER;
        store.changed(this);
        if (progress.head() < start) {
            settledAhead = settledAhead == null ? new SequenceSet() : settledAhead;
            settledAhead.add(start, stop);
        }
    }

    public void received(SequenceSet numbers) {
        progress.awaitingPubcomp().addAll(numbers);
        store.changed(this);
    }

    /** Tells whether the mark moved, which must then be synced before the session hears of it. */
    public boolean advanceSendLimit() {
        store.changed(this);
        return progress.advanceSendLimit();
    }

    /** Returns the newest of the runs that have not been sent, up to about the given size. */
    public List<MessageRange> newestUnsent(int mostBytes) {
        long fitting = 1 + mostBytes * storedMessages / Math.max(1, storedBytes);
        long from = Math.max(Math.max(progress.head(), progress.sent()), tail - fitting);
        return peek(from, mostBytes).ranges().stream()
                .filter(range -> progress.countOpen(range.first(), range.end()) > 0)
                .toList();
    }

    /** Settles everything but the QoS 2 messages that may have been sent, and returns how many that were. */
    public long purge() {
        closeSegmentAsATraceWould();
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

    /** Gives the queue up. Its space comes back over the next batches. */
    public void abandon() {
        closeSegmentAsATraceWould();
        owner = null;
        acknowledge(progress.head(), tail);
    }

    /** Gives up a loaded queue that has no owner. It is saved when its turn to be trimmed comes. */
    void abandonLoaded() {
        progress.acknowledge(progress.head(), tail);
    }

    /** {@link #newestUnsent} closes the open segment, and replicas must not differ by whether one was traced. */
    private void closeSegmentAsATraceWould() {
        closeSegment();
    }

    /** Continues in another store, with the same sequence numbers. */
    public void moveTo(QueueStore target) {
        List<MessageRange> runs = read(progress.head(), Integer.MAX_VALUE).ranges();
        trim(Long.MAX_VALUE, Integer.MAX_VALUE);
        store.forget(this);
        store = target;
        id = target.adopt(this);
        trimmedTo = progress.head();
        runs.forEach(range -> store(range, Sharing.NONE));
    }

    /** Drops a segment's expired runs, except those that the client may have seen in part. */
    void sweep(byte[] key, Segment segment, long nowMillis) {
        boolean sending = isSending();
        long unsent = sending ? progress.sendLimit() : progress.sent();
        var kept = new Segment();
        long sweepAt = MessageView.NEVER;
        long expired = 0;
        for (Segment.Item item : segment.items) {
            MessageRange range = item.range();
            if (range.expiresAt() <= nowMillis && range.first() >= unsent) {
                long open = progress.countOpen(range.first(), range.end());
                if (owner != null && open > 0) {
                    owner.expiring(() -> store.load(item));
                }
                expired += open;
                drop(item);
            } else {
                kept.add(item);
                long again = sending ? nowMillis + SWEEP_AGAIN_MILLIS : MessageView.NEVER;
                sweepAt = Math.min(sweepAt, range.expiresAt() > nowMillis ? range.expiresAt() : again);
            }
        }
        kept.sweepAt = sweepAt;
        replaceSegment(key, segment, kept);
        if (owner != null && expired > 0) {
            owner.expired(expired);
        }
    }

    /**
     * Drops the unsent messages that fail a test, from a number on and for about so many bytes, and returns how far it came.
     * What a shared group dealt stays, since the group may still pass it on.
     */
    public long keepOnly(long from, int mostBytes, Predicate<MessageView> test) {
        closeSegment();
        long unsent = Math.max(progress.head(), progress.sent());
        long bytes = 0;
        try (Store.Cursor cursor = segmentsAfter(Math.max(from, unsent))) {
            for (byte[] key; (key = cursor.key()) != null; cursor.next()) {
                Segment segment = Segment.of(cursor.value());
                var kept = new Segment();
                for (Segment.Item item : segment.items) {
                    bytes += item.size();
                    store.budget.spend(item.size());
                    boolean exempt =
                            item.range().first() < unsent || item.range().assignment() != null;
                    keep(
                            kept,
                            item,
                            exempt ? List.of(item.range()) : store.load(item).passing(test));
                }
                if (!kept.items.equals(segment.items)) {
                    replaceSegment(key, segment, kept);
                }
                if (bytes >= mostBytes) {
                    return Segment.end(key);
                }
            }
        }
        return tail;
    }

    private void keep(Segment kept, Segment.Item item, List<MessageRange> parts) {
        if (parts.size() == 1 && parts.get(0).count() == item.range().count()) {
            kept.add(item);
            return;
        }
        drop(item);
        for (MessageRange part : parts) {
            kept.add(item(part, Sharing.NONE));
            resize(part.count(), part.size());
        }
    }

    private void drop(Segment.Item item) {
        store.budget.spend(CommitBudget.APPEND_BYTES);
        store.release(item);
        resize(-item.range().count(), -item.size());
    }

    /** Deletes the segments that end by a number, and returns how much of the allowance of runs is left. */
    private int trim(long upTo, int allowance) {
        if (upTo < firstSegmentEnd || allowance <= 0) {
            return allowance;
        }
        try (Store.Cursor cursor = segmentsAfter(trimmedTo)) {
            for (byte[] key; (key = cursor.key()) != null; cursor.next()) {
                firstSegmentEnd = Segment.end(key);
                if (firstSegmentEnd > upTo || allowance <= 0) {
                    return allowance;
                }
                Segment segment = Segment.of(cursor.value());
                segment.items.forEach(this::drop);
                replaceSegment(key, segment, null);
                trimmedTo = firstSegmentEnd;
                allowance -= segment.items.size();
            }
        }
        firstSegmentEnd = NO_SEGMENT;
        return allowance;
    }

    /** Deletes the segments in a range that are wholly settled, so that one open message does not pin all after it. */
    private void trimAhead(long start, long stop) {
        if (stop <= progress.head()) {
            return;
        }
        try (Store.Cursor cursor = segmentsAfter(Math.max(start, progress.head()))) {
            for (byte[] key;
                    (key = cursor.key()) != null
                            && Segment.end(key) <= progress.acknowledged().firstAbsent(start);
                    cursor.next()) {
                Segment segment = Segment.of(cursor.value());
                if (progress.countOpen(segment.items.get(0).range().first(), Segment.end(key)) == 0) {
                    segment.items.forEach(this::drop);
                    replaceSegment(key, segment, null);
                }
            }
        }
    }

    /** Writes what the batch changed, deleting about as many settled runs as allowed, and returns what is left of that. */
    int save(int allowance) {
        closeSegment();
        int left = trim(progress.head(), allowance);
        if (settledAhead != null) {
            settledAhead.forEach(this::trimAhead);
            settledAhead = null;
        }
        if (!isSending() || firstSegmentEnd == NO_SEGMENT) {
            index = null;
        }
        if (owner == null && storedMessages == 0) {
            store.forget(this);
        } else {
            var out = new Writer()
                    .i64(tail)
                    .i64(groupsEnd)
                    .i64(storedMessages)
                    .i64(storedBytes)
                    .i64(trimmedTo);
            progress.write(out);
            store.transaction.put(KeySpace.QUEUE.key(id), out.toBytes());
        }
        return left;
    }

    boolean needsTrim() {
        return storedMessages > 0 && progress.head() >= firstSegmentEnd;
    }

    static Queue read(QueueStore store, long id, Reader in) {
        var queue = new Queue(store, id);
        queue.tail = in.i64();
        queue.groupsEnd = in.i64();
        queue.storedMessages = in.i64();
        queue.storedBytes = in.i64();
        queue.trimmedTo = in.i64();
        queue.progress = Progress.read(in);
        queue.firstSegmentEnd = queue.trimmedTo + 1;
        store.resized(queue.storedMessages, 0, queue.storedBytes);
        return queue;
    }
}
