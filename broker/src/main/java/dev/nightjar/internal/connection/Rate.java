package dev.nightjar.internal.connection;

/** Allows so many events a second, with a burst of as many. */
final class Rate {
    private final long perSecond;
    /** In thousandths of an event, so that each millisecond adds a whole number. */
    private long credit;

    private long creditedAtMillis;

    Rate(long perSecond, long nowMillis) {
        this.perSecond = perSecond;
        credit = 1000 * perSecond;
        creditedAtMillis = nowMillis;
    }

    /** Counts an event whether or not it is allowed, and returns how long to wait before the next. */
    synchronized long spend(long nowMillis) {
        refill(nowMillis);
        credit -= 1000;
        return credit >= 1000 ? 0 : (1000 - credit + perSecond - 1) / perSecond;
    }

    /** Counts an event only if it is allowed. */
    synchronized boolean tryTake(long nowMillis) {
        refill(nowMillis);
        boolean allowed = credit >= 1000;
        credit -= allowed ? 1000 : 0;
        return allowed;
    }

    private void refill(long nowMillis) {
        if (nowMillis > creditedAtMillis) {
            credit = Math.min(1000 * perSecond, credit + Math.min(nowMillis - creditedAtMillis, 1 << 24) * perSecond);
            creditedAtMillis = nowMillis;
        }
    }
}
