package dev.nightjar.cluster.replica;

import dev.nightjar.internal.state.CommitRules;
import dev.nightjar.internal.state.StateLimits;
import dev.nightjar.mqtt.codec.Reader;
import dev.nightjar.mqtt.codec.Subscription;
import dev.nightjar.mqtt.codec.Writer;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** What a node's configuration means for the shared state. */
record Profile(StateLimits limits, Map<String, List<Subscription>> standing) {
    /** A node may have one session for each KiB of its heap, which is how format 1 tells the heap. */
    private static final long HEAP_BYTES_PER_SESSION = 1024;

    static final Profile NONE = format1(Long.MAX_VALUE, 0, Map.of());

    /** Stands for a node that brings a seed and has not joined yet. */
    static final Profile SEEDING = NONE.with(0, CommitRules.forHeap(64 << 20));

    private static Profile format1(long sessions, long queuedPerSession, Map<String, List<Subscription>> standing) {
        long heapBytes = Math.min(sessions, Integer.MAX_VALUE) * HEAP_BYTES_PER_SESSION;
        return new Profile(
                new StateLimits(sessions, queuedPerSession, 0, 0, CommitRules.ofFormat1(heapBytes)), standing);
    }

    private Profile with(long maxExpirySeconds, CommitRules commits) {
        return new Profile(
                new StateLimits(limits.sessions(), limits.queuedPerSession(), 0, maxExpirySeconds, commits), standing);
    }

    Writer write(Writer out) {
        return out.i64(limits.sessions())
                .i64(limits.queuedPerSession())
                .list(
                        standing.entrySet(),
                        session -> CommandCodec.write(out.string(session.getKey()), session.getValue()))
                .i64(limits.maxExpirySeconds())
                .i64(limits.commits().allowanceBytes())
                .u8(limits.commits().format());
    }

    static Profile read(Reader in, boolean format1) {
        long sessions = in.i64();
        long queuedPerSession = in.i64();
        var standing = new TreeMap<String, List<Subscription>>();
        in.list(() -> Map.entry(in.text(), CommandCodec.readSubscriptions(in)))
                .forEach(session -> standing.put(session.getKey(), session.getValue()));
        Profile profile = format1(sessions, queuedPerSession, standing);
        return format1 ? profile : profile.with(in.i64(), new CommitRules(in.i64(), readFormat(in)));
    }

    /** Format 2 had a flag here, which was set for format 1. */
    private static int readFormat(Reader in) {
        int stored = in.u8();
        return stored == 0 ? 2 : stored;
    }
}
