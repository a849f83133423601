package dev.nightjar.internal.time;

/** The broker's own time, which the commit log sets at the start. Any thread may read it. */
public final class BrokerClock {
    private final Clock clock;
    private volatile long offsetMillis;

    public BrokerClock(Clock clock) {
        this.clock = clock;
    }

    /** Sets what to add to the monotonic clock to get the broker's time. */
    public void setOffset(long millis) {
        offsetMillis = millis;
    }

    public long steadyMillis() {
        return clock.steadyMillis();
    }

    public BrokerTime now() {
        return at(steadyMillis());
    }

    public BrokerTime at(long steadyMillis) {
        return new BrokerTime(steadyMillis + offsetMillis, clock.wallMillis());
    }
}
