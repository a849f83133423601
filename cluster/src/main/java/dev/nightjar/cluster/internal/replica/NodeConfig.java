package dev.nightjar.cluster.internal.replica;

import dev.nightjar.internal.commitlog.CommitLog;
import dev.nightjar.internal.state.Command;
import dev.nightjar.internal.state.CommitRules;
import dev.nightjar.internal.state.StateLimits;
import dev.nightjar.mqtt.codec.Reader;
import dev.nightjar.mqtt.codec.Subscription;
import dev.nightjar.mqtt.codec.Writer;
import java.util.List;
import java.util.Map;

/** The part of a node's configuration that affects the replicated state. */
record NodeConfig(StateLimits limits, Map<String, List<Subscription>> configuredSessions) {

    static final NodeConfig NONE = format1(Long.MAX_VALUE, 0, Map.of());

    /** Stands for a node that is importing its data and has not joined yet. */
    static NodeConfig importing(int entryVersion) {
        return NONE.with(0, new CommitRules(1 << 20, Math.max(4, entryVersion)));
    }

    /** Describes a node of this release. */
    static NodeConfig of(CommitLog.Config config) {
        StateLimits limits = config.limits();
        return new NodeConfig(limits, config.sessions().subscriptions())
                .with(
                        limits.maxExpirySeconds(),
                        new CommitRules(limits.commits().allowanceBytes(), ClusterVersion.latest()));
    }

    /** Returns the highest {@link ClusterVersion} that the node has. */
    int version() {
        return limits.commits().format();
    }

    private static NodeConfig format1(
            long sessions, long queuedPerSession, Map<String, List<Subscription>> configuredSessions) {
        long heapBytes = Math.min(sessions, Integer.MAX_VALUE) * StateLimits.HEAP_BYTES_PER_SESSION;
        return new NodeConfig(
                new StateLimits(sessions, queuedPerSession, 0, 0, CommitRules.ofFormat1(heapBytes)),
                configuredSessions);
    }

    private NodeConfig with(long maxExpirySeconds, CommitRules commits) {
        return new NodeConfig(
                new StateLimits(limits.sessions(), limits.queuedPerSession(), 0, maxExpirySeconds, commits),
                configuredSessions);
    }

    NodeConfig with(Command.ConfigureSessions sessions) {
        return new NodeConfig(limits, sessions.subscriptions());
    }

    Writer write(Writer out) {
        out.i64(limits.sessions()).i64(limits.queuedPerSession());
        return CommandCodec.writeSessions(out, configuredSessions)
                .i64(limits.maxExpirySeconds())
                .i64(limits.commits().allowanceBytes())
                .u8(limits.commits().format());
    }

    static NodeConfig read(Reader in, boolean format1) {
        long sessions = in.i64();
        long queuedPerSession = in.i64();
        NodeConfig config = format1(sessions, queuedPerSession, CommandCodec.readSessions(in));
        return format1 ? config : config.with(in.i64(), new CommitRules(in.i64(), readFormat(in)));
    }

    /** Format 2 had a flag here, which was set for format 1. */
    private static int readFormat(Reader in) {
        int stored = in.u8();
        return stored == 0 ? 2 : stored;
    }
}
