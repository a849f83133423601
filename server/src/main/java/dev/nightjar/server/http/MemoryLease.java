package dev.nightjar.server.http;

/** The part of the {@link HttpBudget} that one connection or one request holds. One thread at a time uses it. */
final class MemoryLease {
    private static final long SMALL_BYTES = 64 << 10;

    private final HttpBudget budget;
    private long bytes;

    MemoryLease(HttpBudget budget) {
        this.budget = budget;
    }

    /** Throws if the lease is now large and the budget is nearly exhausted. */
    void add(long more) {
        setTo(bytes + more);
        if (bytes > SMALL_BYTES && budget.isNearlyExhausted()) {
            throw ApiError.unavailable("too many large requests and responses are in progress; try again");
        }
    }

    /** Throws if there is no memory for one more call to wait for its response. */
    void checkMayWait() {
        if (budget.isHalfUsed(bytes)) {
            throw ApiError.unavailable("too many calls are waiting, and HTTP is short of memory; try again");
        }
    }

    void setTo(long total) {
        budget.add(total - bytes);
        bytes = total;
    }

    long maxListBytes() {
        return budget.maxListBytes();
    }
}
