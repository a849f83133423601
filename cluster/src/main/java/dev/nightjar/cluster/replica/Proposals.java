package dev.nightjar.cluster.replica;

import static java.util.Objects.requireNonNull;

import dev.nightjar.internal.state.Command;
import dev.nightjar.internal.store.Room;
import dev.nightjar.internal.time.BrokerTime;
import dev.nightjar.mqtt.codec.Bytes;
import dev.nightjar.mqtt.codec.Writer;
import java.util.Arrays;
import java.util.List;
import java.util.NavigableMap;
import java.util.OptionalLong;
import java.util.UUID;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Supplier;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * Turns what a node's loops submit into entries. One is under way at a time, and what arrives meanwhile makes the next one
 * larger: an entry costs about the same whatever its size.
 */
final class Proposals {
    static final long HEARTBEAT_MILLIS = 1000;
    private static final int ENTRY_BYTES = 1 << 20;

    private record Submission(List<Command> commands, long bytes) {}

    /** One or more entries' worth, and the bytes to hand back when the last is applied. */
    private record Parcel(LogEntry.Kind kind, byte[] body, long bytes) {}

    private final String node;
    private final Profile profile;
    private final Supplier<Room> room;
    private final Supplier<BrokerTime> time;
    private final ConcurrentLinkedQueue<Submission> submissions = new ConcurrentLinkedQueue<>();

    // Guarded by this, which loops never wait for.
    private @Nullable Seed seed;
    private byte[] seedFrom = Bytes.NONE;
    private long incarnation;
    private long sequence;
    private @Nullable Parcel parcel;
    private int parcelAt;
    private @Nullable LogEntry current;
    private long madeAtMillis;
    private boolean leaving;

    Proposals(String node, Profile profile, Supplier<Room> room, Supplier<BrokerTime> time, @Nullable Seed seed) {
        this.time = time;
        this.node = node;
        this.profile = profile;
        this.room = room;
        this.seed = seed;
        restart();
    }

    void submit(List<Command> commands, long bytes) {
        submissions.add(new Submission(commands, bytes));
    }

    /** Begins a new incarnation. What was under way may or may not still be applied. */
    synchronized long restart() {
        long bytes = parcel == null ? 0 : parcel.bytes;
        incarnation = UUID.randomUUID().getLeastSignificantBits();
        sequence = 0;
        parcel = null;
        parcelAt = 0;
        current = null;
        seedFrom = Bytes.NONE;
        return bytes;
    }

    /** Gives up what has been submitted, and returns its bytes, or nothing if there was none. */
    synchronized OptionalLong dropSubmissions() {
        var bytes = LongStream.builder();
        for (Submission next; (next = submissions.poll()) != null; ) {
            bytes.add(next.bytes);
        }
        return bytes.build().reduce(Long::sum);
    }

    synchronized void leave() {
        leaving = true;
    }

    synchronized boolean isIdle() {
        return current == null;
    }

    synchronized long incarnation() {
        return incarnation;
    }

    /** Returns how long the present entry has been under way. */
    synchronized long pendingMillis(long nowMillis) {
        return current == null ? 0 : nowMillis - madeAtMillis;
    }

    synchronized void excuse(long nowMillis) {
        madeAtMillis = nowMillis;
    }

    /** Returns the entry that must be sent until it is applied, if there is one. */
    synchronized @Nullable LogEntry current(long nowMillis) {
        parcel = parcel != null ? parcel : nextParcel(nowMillis);
        if (current == null && parcel != null) {
            int end = sequence == 0 ? parcel.body.length : Math.min(parcel.body.length, parcelAt + 2 * ENTRY_BYTES);
            LogEntry.Kind kind = end < parcel.body.length ? LogEntry.Kind.PART : parcel.kind;
            current = new LogEntry(
                    kind,
                    node,
                    incarnation,
                    sequence,
                    room.get(),
                    time.get(),
                    Arrays.copyOfRange(parcel.body, parcelAt, end));
            madeAtMillis = nowMillis;
        }
        return current;
    }

    private @Nullable Parcel nextParcel(long nowMillis) {
        if (seed != null) {
            return nextOfSeed(seed);
        }
        if (sequence == 0) {
            return leaving
                    ? null
                    : new Parcel(LogEntry.Kind.JOIN, profile.write(new Writer()).toBytes(), 0);
        }
        var out = new Writer();
        long bytes = 0;
        for (Submission next; out.size() < ENTRY_BYTES && (next = submissions.poll()) != null; ) {
            next.commands.forEach(command -> CommandCodec.write(out, command));
            bytes += next.bytes;
        }
        if (out.size() == 0 && !leaving && nowMillis - madeAtMillis < HEARTBEAT_MILLIS) {
            return null;
        }
        return new Parcel(
                out.size() == 0 && leaving ? LogEntry.Kind.LEAVE : LogEntry.Kind.COMMANDS, out.toBytes(), bytes);
    }

    private Parcel nextOfSeed(Seed source) {
        byte[] id = new Writer().i64(source.id()).toBytes();
        if (sequence == 0) {
            return new Parcel(LogEntry.Kind.SEED, id, 0);
        }
        NavigableMap<byte[], byte[]> page = source.pages().apply(seedFrom);
        if (page.isEmpty()) {
            return new Parcel(LogEntry.Kind.SEED_END, id, 0);
        }
        seedFrom = Arrays.copyOf(page.lastKey(), page.lastKey().length + 1);
        return new Parcel(LogEntry.Kind.SEED_DATA, Seed.toBytes(page), 0);
    }

    synchronized boolean isCurrent(LogEntry entry) {
        return current != null && entry.incarnation() == incarnation && entry.sequence() == sequence;
    }

    /** Goes on after the present entry has been applied, and returns the bytes to hand back. */
    synchronized long applied() {
        LogEntry done = requireNonNull(current);
        long bytes = done.kind() == LogEntry.Kind.PART ? 0 : requireNonNull(parcel).bytes;
        parcel = done.kind() == LogEntry.Kind.PART ? parcel : null;
        parcelAt = parcel == null ? 0 : parcelAt + done.body().length;
        current = null;
        sequence++;
        return bytes;
    }

    synchronized void seedIsPlanted() {
        requireNonNull(seed).planted().run();
        seed = null;
        restart();
    }
}
