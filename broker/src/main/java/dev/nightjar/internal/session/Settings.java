package dev.nightjar.internal.session;

import dev.nightjar.api.Client;
import dev.nightjar.api.Events;
import dev.nightjar.api.Interceptor;
import dev.nightjar.api.Limit;
import dev.nightjar.api.Message;
import dev.nightjar.internal.state.CommitRules;
import dev.nightjar.internal.state.StateLimits;
import dev.nightjar.internal.time.Clock;
import java.util.Map;
import java.util.concurrent.Executor;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * What a broker runs with.
 *
 * @param heapBytes the heap that the budgets are shares of
 * @param workers runs the authenticator for logins, and rejects them when too many wait
 * @param reviewers runs it for connected clients, and rejects none
 * @param onPublish is told of each message that is published
 */
public record Settings(
        Map<Limit, Long> limits,
        long heapBytes,
        Clock clock,
        Executor workers,
        Executor reviewers,
        @Nullable Events events,
        @Nullable BiConsumer<Client, Message> onPublish,
        @Nullable Interceptor interceptor) {

    private static final long MIB = 1 << 20;

    public long limit(Limit limit) {
        return limits.getOrDefault(limit, limit.defaultValue());
    }

    /** Returns the budget for backlogs and unfinished packets. It admits a largest packet and the copy that is kept. */
    long connectionBytes() {
        return Math.max(heapBytes / 4, Math.min(heapBytes / 2, 2 * limit(Limit.PACKET_BYTES) + 4 * MIB));
    }

    /** Returns what may be on its way to the commit log, and again to other loops. */
    long transitBytes() {
        return Math.min(32 * MIB, heapBytes / 32);
    }

    public long filtersPerPacket() {
        return heapBytes / 1024;
    }

    /** Returns the share of a heap that subscriptions may take. */
    static long subscriptionBytes(long heapBytes) {
        return heapBytes / 3;
    }

    public long memoryStoreBytes() {
        return limit(Limit.STORE_BYTES) > 0 ? limit(Limit.STORE_BYTES) : heapBytes / 8;
    }

    public StateLimits stateLimits() {
        return new StateLimits(
                heapBytes / StateLimits.HEAP_BYTES_PER_SESSION,
                limit(Limit.QUEUED_MESSAGES_PER_SESSION),
                heapBytes / 8,
                limit(Limit.MAX_SESSION_EXPIRY_SECONDS),
                CommitRules.forHeap(heapBytes));
    }
}
