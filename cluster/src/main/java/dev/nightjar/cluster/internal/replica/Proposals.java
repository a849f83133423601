package dev.nightjar.cluster.internal.replica;

import static java.util.Objects.requireNonNull;

import dev.nightjar.internal.state.Command;
import dev.nightjar.internal.store.StoreUsage;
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
 * Turns the commands of a node's event loops into log entries. One entry is in flight at a time, and what arrives
 * meanwhile makes the next one larger, since an entry costs about the same whatever its size.
 */
final class Proposals {
    static final long HEARTBEAT_MILLIS = 1000;
    private static final int ENTRY_BYTES = 1 << 20;

    private record Submission(List<Command> commands, long bytes) {}

    /** The body of one or more entries, and the submitted bytes to report once the last is applied. */
    private record Proposal(LogEntry.Kind kind, byte[] body, long bytes) {}

    private final String node;
    private final NodeConfig config;
    private final Supplier<StoreUsage> room;
    private final Supplier<BrokerTime> time;
    private final ConcurrentLinkedQueue<Submission> submissions = new ConcurrentLinkedQueue<>();

    // Guarded by this object's monitor, which event loops never take.
    private @Nullable StandaloneImport standalone;
    private byte[] importFrom = Bytes.NONE;
    private long incarnation;
    private long sequence;
    private @Nullable Proposal proposal;
    private int proposalAt;
    private @Nullable LogEntry current;
    private long madeAtMillis;
    private boolean leaving;

    Proposals(
            String node,
            NodeConfig config,
            Supplier<StoreUsage> room,
            Supplier<BrokerTime> time,
            @Nullable StandaloneImport standalone) {
        this.time = time;
        this.node = node;
        this.config = config;
        this.room = room;
        this.standalone = standalone;
        restart();
    }

    void submit(List<Command> commands, long bytes) {
        submissions.add(new Submission(commands, bytes));
    }

    /** Begins a new incarnation. What was under way may or may not still be applied. */
    synchronized long restart() {
        long bytes = proposal == null ? 0 : proposal.bytes;
        incarnation = UUID.randomUUID().getLeastSignificantBits();
        sequence = 0;
        proposal = null;
        proposalAt = 0;
        current = null;
        importFrom = Bytes.NONE;
        return bytes;
    }

    /** Drops what has been submitted, and returns its bytes, or nothing if there was none. */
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

    synchronized void restartTimeout(long nowMillis) {
        madeAtMillis = nowMillis;
    }

    /** Returns the entry that must be sent until it is applied, if there is one. */
    synchronized @Nullable LogEntry current(long nowMillis) {
        proposal = proposal != null ? proposal : nextProposal(nowMillis);
        if (current == null && proposal != null) {
            int end =
                    sequence == 0 ? proposal.body.length : Math.min(proposal.body.length, proposalAt + 2 * ENTRY_BYTES);
            LogEntry.Kind kind = end < proposal.body.length ? LogEntry.Kind.PART : proposal.kind;
            current = new LogEntry(
                    kind,
                    node,
                    incarnation,
                    sequence,
                    room.get(),
                    time.get(),
                    Arrays.copyOfRange(proposal.body, proposalAt, end));
            madeAtMillis = nowMillis;
        }
        return current;
    }

    private @Nullable Proposal nextProposal(long nowMillis) {
        if (standalone != null) {
            return nextOfImport(standalone);
        }
        if (sequence == 0) {
            return leaving
                    ? null
                    : new Proposal(
                            LogEntry.Kind.JOIN, config.write(new Writer()).toBytes(), 0);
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
        return new Proposal(
                out.size() == 0 && leaving ? LogEntry.Kind.LEAVE : LogEntry.Kind.COMMANDS, out.toBytes(), bytes);
    }

    private Proposal nextOfImport(StandaloneImport source) {
        byte[] id = new Writer().i64(source.id()).toBytes();
        if (sequence == 0) {
            return new Proposal(LogEntry.Kind.IMPORT_BEGIN, id, 0);
        }
        NavigableMap<byte[], byte[]> page = source.pages().apply(importFrom);
        if (page.isEmpty()) {
            return new Proposal(LogEntry.Kind.IMPORT_END, id, 0);
        }
        importFrom = Arrays.copyOf(page.lastKey(), page.lastKey().length + 1);
        return new Proposal(LogEntry.Kind.IMPORT_DATA, StandaloneImport.toBytes(page), 0);
    }

    synchronized boolean isCurrent(LogEntry entry) {
        return current != null && entry.incarnation() == incarnation && entry.sequence() == sequence;
    }

    /** Moves on after the current entry has been applied, and returns the submitted bytes that it completes. */
    synchronized long applied() {
        LogEntry done = requireNonNull(current);
        long bytes = done.kind() == LogEntry.Kind.PART ? 0 : requireNonNull(proposal).bytes;
        proposal = done.kind() == LogEntry.Kind.PART ? proposal : null;
        proposalAt = proposal == null ? 0 : proposalAt + done.body().length;
        current = null;
        sequence++;
        return bytes;
    }

    synchronized void importFinished() {
        requireNonNull(standalone).onImported().run();
        standalone = null;
        restart();
    }
}
