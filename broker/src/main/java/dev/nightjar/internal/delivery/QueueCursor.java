package dev.nightjar.internal.delivery;

import dev.nightjar.api.Discard;
import dev.nightjar.internal.loop.Connection;
import dev.nightjar.internal.observe.SessionObserver;
import dev.nightjar.internal.origin.Origin;
import dev.nightjar.internal.queue.MessageRange;
import dev.nightjar.internal.queue.Page;
import dev.nightjar.internal.queue.Progress;
import dev.nightjar.internal.queue.SequenceSet;
import dev.nightjar.internal.state.Command;
import dev.nightjar.mqtt.codec.MessageView;
import dev.nightjar.mqtt.io.MemoryBudget;
import dev.nightjar.mqtt.session.InFlight;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/**
 * A connection's position in its session's queue. While the client keeps up, messages reach the cursor as they are committed. Once it
 * falls behind, the cursor drops them and reads pages from the store instead.
 */
final class QueueCursor {
    private static final int CACHE_BYTES = 1 << 20;
    private static final int RANGE_BYTES = 64;

    private final DeliveryServices services;
    private final MemoryBudget memory;
    private final LargeMessages largeMessages;
    private final Connection connection;
    private final Origin origin;
    private final Outlet outlet;
    private final SessionObserver observer;
    private final InFlight inFlight;
    /** Messages that were acknowledged before this connection. */
    private final SequenceSet acknowledgedBefore;

    private final long sentBefore;
    private final ArrayDeque<MessageRange> cache = new ArrayDeque<>(1);
    private long cachedBytes;
    /** The cache holds every message from the position to here. */
    private long cachedTo;

    private long position;
    /** Where in the first cached range the message at the position lies, or -1 if that range has not been begun. */
    private int recordAt = -1;

    private long tail;

    /** The position at which sending stops, because its packet id may still be in use after a crash. */
    private long sendLimit;

    private boolean reading;
    /** Whether the read under way had its turn among the {@link LargeMessages}. */
    private boolean hasLargeTurn;

    /** Whether the queue has had messages from a shared group or a retained replay, which add more only as it empties. */
    private boolean isFedByWindow;

    private @Nullable SequenceSet acknowledged;

    QueueCursor(
            DeliveryServices services,
            Connection connection,
            Origin origin,
            Outlet outlet,
            SessionObserver observer,
            InFlight inFlight,
            Progress progress,
            long tail) {
        this.services = services;
        this.connection = connection;
        this.origin = origin;
        this.outlet = outlet;
        this.observer = observer;
        this.inFlight = inFlight;
        this.tail = tail;
        memory = services.memory();
        largeMessages = services.largeMessages();
        acknowledgedBefore = progress.acknowledged();
        sentBefore = progress.sent();
        position = progress.head();
        cachedTo = position;
        sendLimit = inFlight.isDurable() ? progress.sendLimit() : Long.MAX_VALUE;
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
                && largeMessages.mayKeep(range.data())
                && (cache.isEmpty() || (cachedBytes < CACHE_BYTES && !memory.isTight()))) {
            keep(range);
            cachedTo = range.end();
        }
    }

    void onPageRead(Page page) {
        reading = false;
        boolean keepsAll = endLargeTurn();
        cachedTo = page.to();
        for (MessageRange range : page.ranges()) {
            if (!keepsAll && !largeMessages.mayKeep(range.data())) {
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
        largeMessages.await(bytes, services.loop().steadyMillis(), () -> {
            hasLargeTurn = !connection.isEnding();
            if (hasLargeTurn) {
                services.pageReads().request(this::submitRead);
            }
            return hasLargeTurn;
        });
    }

    private boolean endLargeTurn() {
        boolean had = hasLargeTurn;
        hasLargeTurn = false;
        if (had) {
            largeMessages.finished();
        }
        return had;
    }

    void setSendLimit(long limit) {
        sendLimit = limit;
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
        MessageView message = services.scratch();
        for (; position < range.end(); position++) {
            int next = message.read(range.data(), recordAt);
            if (position >= sendLimit || !send(message, range)) {
                return false;
            }
            recordAt = next;
        }
        forget(cache.remove());
        recordAt = -1;
        return true;
    }

    /** Sends or skips the message at the position, unless there is no room for it yet. */
    private boolean send(MessageView message, MessageRange range) {
        isFedByWindow |= range.assignment() != null || message.retain();
        boolean again = position < sentBefore;
        boolean acknowledgedEarlier = again
                ? !inFlight.needsResend(position)
                : !acknowledgedBefore.isEmpty() && acknowledgedBefore.contains(position);
        if (acknowledgedEarlier) {
            return true;
        }
        int qos = range.deliveryQos();
        if (!again && range.expiresAt() < services.loop().nowMillis()) {
            observer.onDiscarded(
                    message,
                    Discard.EXPIRED,
                    () -> "while it waited"); // Only until its delivery has begun [MQTT-4.3.3-7].

        } else if (!again
                || qos > 0
                || range.assignment() == null) { // QoS 0 is not repeated, except a retained value, which must arrive.
            Outlet.Attempt sent = outlet.send(message, null, range.options(), qos, position, again && qos > 0);
            if (sent == Outlet.Attempt.NO_ROOM || sent == Outlet.Attempt.AWAITING_ACK) {
                return sent == Outlet.Attempt.AWAITING_ACK;
            }
            if (sent == Outlet.Attempt.DEAD_LETTERED) {
                if (again) {
                    inFlight.close(position);
                }
                return true; // The state machine removes it from the queue, in the commit that stores the dead letter.
            }
            Discard cause = sent.withheldBecause();
            if (cause != null) {
                withhold(range, cause, again && qos == 2);
            }
        }
        if (again) {
            inFlight.close(position);
        }
        acknowledge(position, position + 1);
        return true;
    }

    /** A message from a shared group goes to another member, unless its QoS 2 delivery has begun. */
    private void withhold(MessageRange range, Discard cause, boolean begunAtQos2) {
        if (range.assignment() == null || begunAtQos2) {
            observer.onDiscarded(cause);
        } else {
            services.commands().add(new Command.Reassign(origin, position, cause), 0);
        }
    }

    /** Skips the positions whose messages expired and were swept from the store. */
    private void passExpired(long stop) {
        for (long number = position; number < Math.min(stop, sentBefore); number++) {
            if (inFlight.needsResend(number)) {
                inFlight.close(number);
            }
        }
        acknowledge(position, stop);
        position = stop;
    }

    private void requestPage() {
        if (!reading && outlet.hasRoom()) {
            reading = true;
            services.pageReads().request(this::submitRead);
        }
    }

    private boolean submitRead() {
        boolean wanted = !connection.isEnding();
        if (wanted) {
            services.commands().add(new Command.ReadQueue(origin, position), 0);
        }
        return wanted;
    }

    /** Notes that messages are acknowledged or discarded. The state machine is told at the end of the turn. */
    void acknowledge(long start, long stop) {
        if (acknowledged == null) {
            acknowledged = new SequenceSet();
            connection.markBusy();
        }
        acknowledged.add(start, stop);
    }

    void submitAcknowledged() {
        if (acknowledged != null) {
            services.commands().add(new Command.Acknowledge(origin, acknowledged, isFedByWindow), 0);
            acknowledged = null;
        }
    }

    private void keep(MessageRange range) {
        cache.add(range);
        cachedBytes += RANGE_BYTES + range.size();
        memory.add(RANGE_BYTES);
        memory.hold(range.data());
    }

    private void forget(MessageRange range) {
        cachedBytes -= RANGE_BYTES + range.size();
        memory.add(-RANGE_BYTES);
        memory.release(range.data());
    }

    void dropCache() {
        cache.forEach(this::forget);
        cache.clear();
        cachedTo = position;
        recordAt = -1;
    }

    /** Returns the position below which messages may have been sent. */
    long close() {
        submitAcknowledged();
        endLargeTurn();
        dropCache();
        return Math.min(position, sendLimit);
    }
}
