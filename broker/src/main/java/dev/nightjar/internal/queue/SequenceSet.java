package dev.nightjar.internal.queue;

import dev.nightjar.mqtt.codec.Reader;
import dev.nightjar.mqtt.codec.Writer;
import java.util.Arrays;

/** A set of sequence numbers, kept as ranges because acknowledgements mostly come in order. */
public final class SequenceSet {
    private static final long[] EMPTY = {};

    /** The start and the end of each range, ascending. Ranges neither overlap nor touch. */
    private long[] bounds = EMPTY;

    private int length;
    private long size;

    /** Receives one range: from {@code start} to before {@code stop}. */
    public interface RangeVisitor {
        void visit(long start, long stop);
    }

    public void add(long start, long stop) {
        if (length > 0 && bounds[length - 1] == start) {
            bounds[length - 1] = stop;
            size += stop - start;
        } else if (start < stop) {
            replace(start, stop, true);
        }
    }

    public void addAll(SequenceSet other) {
        other.forEach(this::add);
    }

    public void remove(long start, long stop) {
        if (length > 0 && start < stop) {
            replace(start, stop, false);
        }
    }

    /** Drops the bounds from start to stop, then puts back whichever of those two is now an edge. */
    private void replace(long start, long stop, boolean present) {
        size += (present ? stop - start : 0) - count(start, stop);
        int from = boundsUpTo(start - 1);
        int to = boundsUpTo(stop);
        boolean edgeAtStart = (from % 2 == 1) != present;
        boolean edgeAtStop = (to % 2 == 1) != present;
        int after = from + (edgeAtStart ? 1 : 0) + (edgeAtStop ? 1 : 0);
        int newLength = after + length - to;
        if (newLength > bounds.length) {
            bounds = Arrays.copyOf(bounds, 2 * newLength);
        }
        System.arraycopy(bounds, to, bounds, after, length - to);
        length = newLength;
        if (edgeAtStart) {
            bounds[from] = start;
        }
        if (edgeAtStop) {
            bounds[after - 1] = stop;
        }
    }

    /** Counts the bounds that are at most a number. The number is in the set if the count is odd. */
    private int boundsUpTo(long number) {
        int found = Arrays.binarySearch(bounds, 0, length, number);
        return found >= 0 ? found + 1 : -found - 1;
    }

    public boolean contains(long number) {
        return boundsUpTo(number) % 2 == 1;
    }

    /** Returns the first number from {@code start} on that is not in the set. */
    public long firstAbsent(long start) {
        int index = boundsUpTo(start);
        return index % 2 == 1 ? bounds[index] : start;
    }

    /** Returns the first number from {@code start} on that is in the set, or the largest long. */
    public long firstPresent(long start) {
        int index = boundsUpTo(start);
        return index % 2 == 1 ? start : index < length ? bounds[index] : Long.MAX_VALUE;
    }

    /** Counts the members from {@code start} to before {@code stop}. */
    public long count(long start, long stop) {
        long count = 0;
        for (int i = boundsUpTo(start) & ~1; i < length && bounds[i] < stop; i += 2) {
            count += Math.min(stop, bounds[i + 1]) - Math.max(start, bounds[i]);
        }
        return count;
    }

    public long size() {
        return size;
    }

    public boolean isEmpty() {
        return length == 0;
    }

    public void forEach(RangeVisitor visitor) {
        for (int i = 0; i < length; i += 2) {
            visitor.visit(bounds[i], bounds[i + 1]);
        }
    }

    public SequenceSet copy() {
        var copy = new SequenceSet();
        copy.addAll(this);
        return copy;
    }

    public void write(Writer out) {
        out.varint(length / 2);
        forEach((start, stop) -> out.i64(start).i64(stop));
    }

    public static SequenceSet read(Reader in) {
        var set = new SequenceSet();
        for (int ranges = in.varint(); ranges > 0; ranges--) {
            set.add(in.i64(), in.i64());
        }
        return set;
    }
}
