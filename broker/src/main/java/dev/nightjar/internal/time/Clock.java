package dev.nightjar.internal.time;

/** The broker's time, which tests move by hand. */
public interface Clock {
    Clock SYSTEM = new Clock() {
        @Override
        public long wallMillis() {
            return System.currentTimeMillis();
        }

        @Override
        public long steadyMillis() {
            return System.nanoTime() / 1_000_000;
        }
    };

    /** The time of day, which may jump. */
    long wallMillis();

    /** A time that never jumps, for time-outs. */
    long steadyMillis();
}
