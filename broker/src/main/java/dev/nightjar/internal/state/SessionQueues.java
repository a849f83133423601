package dev.nightjar.internal.state;

import static java.util.Objects.requireNonNull;

import dev.nightjar.admin.Fate;
import dev.nightjar.api.Discard;
import dev.nightjar.internal.queue.MessageRange;
import dev.nightjar.internal.queue.Page;
import dev.nightjar.internal.queue.Queue;
import dev.nightjar.internal.queue.SequenceSet;
import dev.nightjar.internal.queue.SharedAssignment;
import dev.nightjar.internal.queue.Sharing;
import dev.nightjar.mqtt.codec.DeliveryOptions;
import dev.nightjar.mqtt.codec.FeedEnvelope;
import org.jspecify.annotations.Nullable;

/** Adds messages to sessions' queues, and takes them out again. */
final class SessionQueues {
    private static final int PAGE_BYTES = 256 << 10;

    private final Commit commit;
    private final QueueStores queues;
    private final SessionRecords records;
    private final OfflineAclSweep aclSweep;
    private final StateTrace trace;

    SessionQueues(
            Commit commit, QueueStores queues, SessionRecords records, OfflineAclSweep aclSweep, StateTrace trace) {
        this.commit = commit;
        this.queues = queues;
        this.records = records;
        this.aclSweep = aclSweep;
        this.trace = trace;
    }

    /** Queues published messages, as far as the cap on a session's queue allows. */
    void offer(
            SessionState session, MessageRange range, DeliveryOptions options, Sharing sharing, Publisher publisher) {
        long cap = session.isFeed() ? 0 : commit.limits().queuedPerSession();
        long end = cap == 0 ? range.end() : Math.min(range.end(), range.first() + Math.max(0, cap - session.queued()));
        if (end < range.end()) {
            commit.discard(session.id, Discard.QUEUE_FULL, range.end() - end);
            trace.step(range.slice(end, range.end()), session, Fate.QUEUE_FULL, "its queue is at its cap");
        }
        if (end > range.first()) {
            MessageRange taken = range.slice(range.first(), end);
            trace.step(
                    taken,
                    session,
                    Fate.QUEUED,
                    session.isConnected() ? "in its session" : "in its session, until it returns");
            if (session.isFeed()) {
                append(session, inEnvelopes(session, taken, publisher), options, null, Sharing.NONE);
            } else {
                append(session, taken, options, null, sharing);
            }
        }
    }

    private MessageRange inEnvelopes(SessionState feed, MessageRange range, Publisher publisher) {
        var envelope = new FeedEnvelope(
                commit.wallMillis(), publisher.displayName(), publisher.identity(), publisher.attributes());
        byte[] wrapped = envelope.wrap(range.data(), range.from(), range.to(), feed.queueTail());
        commit.spend(wrapped.length);
        return new MessageRange(
                0, range.count(), 1, range.expiresAt(), DeliveryOptions.UNCHANGED, null, wrapped, 0, wrapped.length);
    }

    /** Queues messages whatever the cap, and passes them to the session's connection if it has one. */
    void append(
            SessionState session,
            MessageRange range,
            DeliveryOptions options,
            @Nullable SharedAssignment assignment,
            Sharing sharing) {
        Queue queue = session.queue;
        if (queue == null) {
            queue = queues.of(session).create(session);
            session.queue = queue;
            records.save(session);
        }
        if (queue.size() == 0) {
            session.progressAtMillis = commit.nowMillis();
        }
        if (range.qos() > 0 && session.isQueueStored()) {
            commit.requireSync(); // The publisher is acknowledged only once the messages are on disk.
        }
        MessageRange numbered = queue.append(range, options, assignment, sharing);
        if (session.isConnected()) {
            commit.emit(new Effect.Appended(session.connection, numbered));
        } else {
            aclSweep.onQueuedOffline(session, range.size());
        }
    }

    Page read(SessionState session, long from) {
        return requireNonNull(session.queue).read(from, PAGE_BYTES);
    }

    /** Like {@link #read}, but outside a commit. */
    Page peek(SessionState session, long from) {
        return requireNonNull(session.queue).peek(from, PAGE_BYTES);
    }

    void acknowledge(SessionState session, SequenceSet numbers) {
        Queue queue = requireNonNull(session.queue);
        numbers.forEach(queue::acknowledge);
        session.progressAtMillis = commit.nowMillis();
        session.acknowledgedCount = (int) Math.min(Integer.MAX_VALUE, session.acknowledgedCount + numbers.size());
        if (queue.advanceSendLimit() && session.durable) {
            commit.requireSync();
            commit.emit(new Effect.SendLimitMoved(
                    session.connection, queue.progress().sendLimit()));
        }
    }

    void onDisconnected(SessionState session) {
        aclSweep.onDisconnected(session);
        if (session.queue != null) {
            // Returning messages to groups may have moved the head. This also stores how far the queue was sent.
            session.queue.advanceSendLimit();
        }
    }

    /** Stores a transient member's queue, so that what a stored group assigns to it can return after a crash. */
    void serveStoredGroup(SessionState session) {
        if (!session.isQueueStored()) {
            session.servesStoredGroup = true;
            if (session.queue != null) {
                queues.inMemory().move(session.queue, queues.stored());
            }
            records.save(session);
        }
    }

    /** Empties the queue for an administrator, and returns the number of messages removed. */
    long purge(SessionState session) {
        if (session.queue == null) {
            return 0;
        }
        trace.emptying(session, session.queue, Fate.PURGED, "the administrator emptied its queue");
        long count = session.queue.purge();
        commit.discard(session.id, Discard.PURGED, count);
        commit.requireSync();
        return count;
    }

    void abandon(SessionState session) {
        if (session.queue != null) {
            commit.discard(session.id, Discard.SESSION_ENDED, session.queue.size());
            trace.emptying(session, session.queue, Fate.SESSION_ENDED, "its session ended before its turn");
            session.queue.abandon();
            session.queue = null;
        }
    }
}
