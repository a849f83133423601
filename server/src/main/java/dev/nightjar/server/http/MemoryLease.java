package dev.nightjar.server.http;

/** What one request and its answer hold of the {@link HttpBudget}. One thread at a time uses it. */
final class MemoryLease {
    private static final long SMALL_BYTES = 64 << 10;

    final HttpBudget budget;
    private long bytes;

    MemoryLease(HttpBudget budget) {
        this.budget = budget;
    }

    /** Adds to it, and throws if a large one finds memory short. */
    void add(long more) {
        setTo(bytes + more);
        if (bytes > SMALL_BYTES && budget.isNearlyExhausted()) {
            throw ApiError.unavailable("too many large requests and answers are under way; try again");
        }
    }

    /** Throws if there is no memory for one more call to wait for its answer. */
    void checkMayWait() {
        if (budget.isHalfUsed(bytes)) {
            throw ApiError.unavailable("too many calls are waiting for the memory that HTTP has; try again");
        }
    }

    void setTo(long total) {
        budget.add(total - bytes);
        bytes = total;
    }
}
