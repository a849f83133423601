package dev.nightjar.internal.session;

import dev.nightjar.admin.Fate;
import dev.nightjar.api.Discard;
import dev.nightjar.internal.queue.MessageRange;
import dev.nightjar.internal.queue.Page;
import dev.nightjar.internal.queue.Progress;
import dev.nightjar.internal.queue.SequenceSet;
import dev.nightjar.internal.state.Command;
import dev.nightjar.mqtt.codec.MessageView;
import dev.nightjar.mqtt.session.InFlight;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/**
 * A connection's way through its session's queue. While it keeps up, runs reach it as they are committed. The store is
 * the truth, so once it falls behind it forgets them and reads pages instead.
 */
final class QueueCursor {
    private static final int CACHE_BYTES = 1 << 20;
    private static final int RUN_BYTES = 64;

    private final Session session;
    private final Loop loop;
    private final Outbox outbox;
    private final InFlight inFlight;
    /** Messages that were settled before this connection. */
    private final SequenceSet settledBefore;

    private final long sentBefore;
    private final ArrayDeque<MessageRange> cache = new ArrayDeque<>(1);
    private long cachedBytes;
    /** The cache holds all that there is from the position to here. */
    private long cachedTo;

    private long position;
    /** Where in the first cached run the message at the position lies, or -1 if that run has not been begun. */
    private int recordAt = -1;

    private long tail;
    private long mark;
    private boolean reading;
    /** Whether the read under way had its turn among the {@link LargeMessages}. */
    private boolean hasLargeTurn;

    private @Nullable SequenceSet settled;

    QueueCursor(Session session, Outbox outbox, InFlight inFlight, Progress progress, long tail) {
        this.session = session;
        this.outbox = outbox;
        this.inFlight = inFlight;
        this.tail = tail;
        loop = session.loop;
        settledBefore = progress.acknowledged();
        sentBefore = progress.sent();
        position = progress.head();
        cachedTo = position;
        mark = session.durable ? progress.sendLimit() : Long.MAX_VALUE;
    }

    long position() {
        return position;
    }

    long tail() {
        return tail;
    }

    long cachedBytes() {
        return cachedBytes;
    }

    void onAppended(MessageRange range) {
        tail = range.end();
        if (range.first() == cachedTo
                && !reading
                && loop.largeMessages.mayKeep(range.data())
                && (cache.isEmpty() || (cachedBytes < CACHE_BYTES && !loop.memory.isTight()))) {
            keep(range);
            cachedTo = range.end();
        }
    }

    void onLoaded(Page page) {
        reading = false;
        boolean keepsAll = endLargeTurn();
        cachedTo = page.to();
        for (MessageRange range : page.ranges()) {
            if (!keepsAll && !loop.largeMessages.mayKeep(range.data())) {
                cachedTo = cache.isEmpty() ? position : range.first();
                if (cache.isEmpty()) {
                    awaitLargeTurn(range.data().length);
                }
                return;
            }
            keep(range);
        }
    }

    private void awaitLargeTurn(int bytes) {
        reading = true;
        loop.largeMessages.await(bytes, loop.steadyMillis, () -> {
            hasLargeTurn = !session.connection.isEnding();
            if (hasLargeTurn) {
                loop.pageReads.request(this::submitRead);
            }
            return hasLargeTurn;
        });
    }

    private boolean endLargeTurn() {
        boolean had = hasLargeTurn;
        hasLargeTurn = false;
        if (had) {
            loop.largeMessages.finished();
        }
        return had;
    }

    void onMarked(long newMark) {
        mark = newMark;
    }

    /** Takes one step through the queue, and tells whether it could. */
    boolean sendNext() {
        MessageRange range = cache.peek();
        long nextStored = range == null ? cachedTo : range.first();
        if (position < nextStored) {
            passExpired(nextStored);
            return true;
        }
        if (range == null) {
            requestPage();
            return false;
        }
        recordAt = recordAt < 0 ? range.from() : recordAt;
        MessageView message = loop.outgoing;
        for (; position < range.end(); position++) {
            int next = message.read(range.data(), recordAt);
            if (position >= mark || !send(message, range)) {
                return false;
            }
            recordAt = next;
        }
        forget(cache.remove());
        recordAt = -1;
        return true;
    }

    /** Deals with the message at the position, unless there is no room for it yet. */
    private boolean send(MessageView message, MessageRange range) {
        boolean again = position < sentBefore;
        boolean settledEarlier =
                again ? !inFlight.needsResend(position) : !settledBefore.isEmpty() && settledBefore.contains(position);
        if (settledEarlier) {
            return true;
        }
        int qos = range.deliveryQos();
        if (!again && range.expiresAt() < loop.nowMillis) {
            outbox.discard(Discard.EXPIRED, 1); // Only until its delivery has begun [MQTT-4.3.3-7].
            outbox.note(message, Fate.EXPIRED, () -> "while it waited");
        } else if (!again
                || qos > 0
                || range.assignment() == null) { // QoS 0 is not repeated, except a retained value, which must arrive.
            Outbox.Sent sent = outbox.send(message, null, range.options(), qos, position, again && qos > 0);
            if (sent == Outbox.Sent.NO_ROOM || sent == Outbox.Sent.AWAITING_ACK) {
                return sent == Outbox.Sent.AWAITING_ACK;
            }
            if (sent == Outbox.Sent.SET_ASIDE) {
                if (again) {
                    inFlight.close(position);
                }
                return true; // The state machine settles it, in the commit that stores the dead letter.
            }
            if (sent.withheld != null) {
                withhold(range, sent.withheld, again && qos == 2);
            }
        }
        if (again) {
            inFlight.close(position);
        }
        settle(position, position + 1);
        return true;
    }

    private void withhold(MessageRange range, Discard cause, boolean begunAtQos2) {
        if (range.assignment() == null || begunAtQos2) {
            outbox.discard(cause, 1);
        } else {
            loop.commands.add(new Command.Reassign(session.origin, position, cause), 0);
        }
    }

    /** Passes over numbers whose messages expired and were swept from the store. */
    private void passExpired(long stop) {
        for (long number = position; number < Math.min(stop, sentBefore); number++) {
            if (inFlight.needsResend(number)) {
                inFlight.close(number);
            }
        }
        settle(position, stop);
        position = stop;
    }

    private void requestPage() {
        if (!reading && session.connection.output.hasRoom()) {
            reading = true;
            loop.pageReads.request(this::submitRead);
        }
    }

    private boolean submitRead() {
        boolean wanted = !session.connection.isEnding();
        if (wanted) {
            loop.commands.add(new Command.ReadQueue(session.origin, position), 0);
        }
        return wanted;
    }

    /** Notes messages as done with. The client's slots are free at once; the store hears at the end of the turn. */
    void settle(long start, long stop) {
        if (settled == null) {
            settled = new SequenceSet();
            session.connection.markBusy();
        }
        settled.add(start, stop);
    }

    void submitSettled() {
        if (settled != null) {
            loop.commands.add(new Command.Acknowledge(session.origin, settled), 0);
            settled = null;
        }
    }

    private void keep(MessageRange range) {
        cache.add(range);
        cachedBytes += RUN_BYTES + range.size();
        loop.memory.add(RUN_BYTES);
        loop.memory.hold(range.data());
    }

    private void forget(MessageRange range) {
        cachedBytes -= RUN_BYTES + range.size();
        loop.memory.add(-RUN_BYTES);
        loop.memory.release(range.data());
    }

    void dropCache() {
        cache.forEach(this::forget);
        cache.clear();
        cachedTo = position;
        recordAt = -1;
    }

    /** Returns the position below which messages may have been sent. */
    long close() {
        endLargeTurn();
        dropCache();
        return Math.min(position, mark);
    }
}
