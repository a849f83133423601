package dev.nightjar.cluster.internal.replica;

import static java.util.Objects.requireNonNull;

import dev.nightjar.internal.state.Command;
import dev.nightjar.internal.time.BrokerTime;
import dev.nightjar.mqtt.codec.Bytes;
import dev.nightjar.mqtt.codec.Writer;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.List;
import java.util.NavigableMap;
import java.util.OptionalLong;
import java.util.UUID;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Turns the commands of a node's event loops into log entries. Commands gather while an entry is in flight, and further
 * entries follow it only if they are large.
 */
final class Proposals {
    static final long HEARTBEAT_MILLIS = 1000;

    private static final int PART_BYTES = 1 << 20;
    private static final int LONGEST_ENTRY_BYTES = PART_BYTES * 3 / 2;
    private static final int PIPELINED_BYTES = 512 << 10;
    private static final int MOST_IN_FLIGHT = 4;

    /** What the entries need from the rest of the node. */
    interface Context {
        int version();

        NodeReport report();

        BrokerTime time();
    }

    /** What is left of the body of one or more entries, and the submitted bytes to report once the last is applied. */
    private record Proposal(LogEntry.Kind kind, ByteBuffer body, long bytes, int urgentCommands) {
        Proposal(LogEntry.Kind kind, Writer body) {
            this(kind, LogEntry.bufferOf(body), 0, 0);
        }
    }

    private final String node;

    private final Context context;
    private final Batching batching;
    private final Submissions submissions = new Submissions();

    // Guarded by this object's monitor, which event loops never take.
    private final ArrayDeque<PendingEntry> inFlight = new ArrayDeque<>();
    private NodeConfig config;
    private @Nullable StandaloneImport standalone;
    private byte[] importFrom = Bytes.NONE;
    private long incarnation;
    private long nextSequence;
    private @Nullable Proposal proposal;

    /** When an entry was last applied, or made while none was in flight. */
    private long progressAtMillis;

    private long madeAtMillis;
    private boolean leaving;

    Proposals(
            String node,
            NodeConfig config,
            Context context,
            Duration longestWait,
            @Nullable StandaloneImport standalone) {
        batching = new Batching(submissions, longestWait, System.nanoTime());
        this.node = node;
        this.config = config;
        this.context = context;
        this.standalone = standalone;
        restart();
    }

    /** Takes commands, and tells whether somebody waits for any of them. */
    boolean submit(List<Command> commands, long bytes) {
        return submissions.add(commands, bytes);
    }

    /** Returns how soon {@link #pendingEntries} may have more without being woken, or nothing if no command waits for a time. */
    synchronized OptionalLong waitNanos() {
        return inFlight.isEmpty() && !submissions.isEmpty()
                ? OptionalLong.of(batching.waitNanos(System.nanoTime()))
                : OptionalLong.empty();
    }

    /** Begins a new incarnation, and returns the submitted bytes of what was under way. That may or may not still be applied. */
    synchronized long restart() {
        long bytes = (proposal == null ? 0 : proposal.bytes)
                + inFlight.stream().mapToLong(pending -> pending.submittedBytes).sum();
        incarnation = UUID.randomUUID().getLeastSignificantBits();
        nextSequence = 0;
        proposal = null;
        inFlight.clear();
        importFrom = Bytes.NONE;
        return bytes;
    }

    /** Drops what has been submitted, and returns its bytes, or nothing if there was none. */
    synchronized OptionalLong dropSubmissions() {
        return submissions.isEmpty()
                ? OptionalLong.empty()
                : OptionalLong.of(submissions.take(Long.MAX_VALUE).bytes());
    }

    /** Changes the bridges and feeds that the node has when it next joins. */
    synchronized void configure(Command.ConfigureSessions sessions) {
        config = config.with(sessions);
    }

    synchronized void leave() {
        leaving = true;
    }

    synchronized long incarnation() {
        return incarnation;
    }

    /** Returns for how long entries have been in flight without any being applied. */
    synchronized long stuckMillis(long nowMillis) {
        return inFlight.isEmpty() ? 0 : nowMillis - progressAtMillis;
    }

    /** Makes the entries that are due, with each command as the filter returns it. Returns all in flight, in order. */
    synchronized List<PendingEntry> pendingEntries(long nowMillis, UnaryOperator<Command> filter) {
        while (inFlight.isEmpty() || mayPipeline()) {
            Proposal next = proposal != null ? proposal : nextProposal(nowMillis, filter);
            if (next == null) {
                break;
            }
            progressAtMillis = inFlight.isEmpty() ? nowMillis : progressAtMillis;
            batching.onEntryMade(System.nanoTime());
            madeAtMillis = nowMillis;
            inFlight.add(nextEntry(next));
        }
        return List.copyOf(inFlight);
    }

    private boolean mayPipeline() {
        return inFlight.size() < MOST_IN_FLIGHT
                && standalone == null
                && inFlight.getFirst().entry.kind() != LogEntry.Kind.JOIN
                && (proposal != null || submissions.bytes() >= PIPELINED_BYTES);
    }

    private PendingEntry nextEntry(Proposal of) {
        ByteBuffer rest = of.body;
        boolean isLast = nextSequence == 0 || rest.remaining() <= LONGEST_ENTRY_BYTES;
        ByteBuffer body = rest.slice(rest.position(), isLast ? rest.remaining() : PART_BYTES);
        rest.position(rest.position() + body.remaining());
        proposal = isLast ? null : of;
        int version = nextSequence == 0 ? ClusterVersion.FIRST_NEGOTIATED : context.version();
        LogEntry entry = entry(version, isLast ? of.kind : LogEntry.Kind.PART, nextSequence++, body);
        return new PendingEntry(entry, isLast ? of.bytes : 0, of.urgentCommands);
    }

    private LogEntry entry(int version, LogEntry.Kind kind, long sequence, ByteBuffer body) {
        return new LogEntry(version, kind, node, incarnation, sequence, context.report(), context.time(), body);
    }

    /** Returns the entry that tells the others why this node is out. It is in no sequence. */
    synchronized PendingEntry stepOutEntry(String reason) {
        ByteBuffer body = LogEntry.bufferOf(new Writer().string(reason));
        return new PendingEntry(entry(ClusterVersion.FIRST_NEGOTIATED, LogEntry.Kind.STEP_OUT, -1, body), 0, 0);
    }

    private @Nullable Proposal nextProposal(long nowMillis, UnaryOperator<Command> filter) {
        if (standalone != null) {
            return nextOfImport(standalone);
        }
        if (nextSequence == 0) {
            return leaving ? null : new Proposal(LogEntry.Kind.JOIN, config.write(new Writer()));
        }
        if (!leaving && submissions.bytes() < PIPELINED_BYTES && batching.waitNanos(System.nanoTime()) > 0) {
            return null;
        }
        Submissions.Submission next = submissions.take(LONGEST_ENTRY_BYTES);
        List<Command> taken = next.commands();
        if (taken.isEmpty() && (!inFlight.isEmpty() || (!leaving && nowMillis - madeAtMillis < HEARTBEAT_MILLIS))) {
            return null;
        }
        var out = new Writer((int) next.bytes() + 256);
        taken.forEach(command -> CommandCodec.write(out, filter.apply(command)));
        return new Proposal(
                taken.isEmpty() && leaving ? LogEntry.Kind.LEAVE : LogEntry.Kind.COMMANDS,
                LogEntry.bufferOf(out),
                next.bytes(),
                next.urgentCommands());
    }

    private Proposal nextOfImport(StandaloneImport source) {
        Writer id = new Writer().i64(source.id());
        if (nextSequence == 0) {
            return new Proposal(LogEntry.Kind.IMPORT_BEGIN, id);
        }
        NavigableMap<byte[], byte[]> page = source.pages().apply(importFrom);
        if (page.isEmpty()) {
            return new Proposal(LogEntry.Kind.IMPORT_END, id);
        }
        importFrom = Arrays.copyOf(page.lastKey(), page.lastKey().length + 1);
        return new Proposal(LogEntry.Kind.IMPORT_DATA, ByteBuffer.wrap(StandaloneImport.toBytes(page)), 0, 0);
    }

    /** Tells whether an entry from the log is the oldest in flight. */
    synchronized boolean isNext(LogEntry entry) {
        return !inFlight.isEmpty()
                && entry.incarnation() == incarnation
                && entry.sequence() == inFlight.getFirst().entry.sequence();
    }

    /** Removes and returns the oldest entry in flight, which has been applied. */
    synchronized PendingEntry applied(long nowMillis) {
        progressAtMillis = nowMillis;
        PendingEntry done = inFlight.remove();
        batching.onEntryApplied(done.urgentCommands, done.madeAtNanos, System.nanoTime());
        return done;
    }

    synchronized void importFinished() {
        requireNonNull(standalone).onImported().run();
        standalone = null;
        restart();
    }
}
