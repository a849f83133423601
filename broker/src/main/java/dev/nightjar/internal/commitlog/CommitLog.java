package dev.nightjar.internal.commitlog;

import dev.nightjar.admin.Metric;
import dev.nightjar.api.ReasonCode;
import dev.nightjar.api.RefusedException;
import dev.nightjar.internal.state.Command;
import dev.nightjar.internal.state.CommitRules;
import dev.nightjar.internal.state.Effect;
import dev.nightjar.internal.state.StateLimits;
import dev.nightjar.internal.state.StateView;
import dev.nightjar.internal.time.Clock;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadFactory;
import java.util.function.Function;

/** Orders commands, commits them in groups, and releases their effects only once they are safe. */
public interface CommitLog extends AutoCloseable {
    /** The name of a broker that is in no cluster. */
    String SOLE_NODE = "nightjar";

    /** The broker's settings that the log needs. */
    record Config(StateLimits limits, Clock clock, Command.ConfigureSessions sessions) {}

    /** Opens a log that keeps its own store, as a cluster's does. */
    interface Provider {
        /** A limit of 0 stands for the whole disk. */
        CommitLog open(Path directory, long limitBytes, Config config, ThreadFactory threads, Listener listener);
    }

    default String node() {
        return SOLE_NODE;
    }

    /** Tells whether this is the node that runs the bridge or feed with this session. */
    default boolean ownsSession(String sessionId) {
        return true;
    }

    /** Tells whether a cluster's node has the bridge or feed with this session from its builder. */
    default boolean isConfiguredOnAnyNode(String sessionId) {
        return false;
    }

    /** Returns the format that commands may use now. In a cluster it rises once every member has a later one. */
    default int format() {
        return CommitRules.FORMAT;
    }

    /** Returns the epochs of the nodes that have been heard from lately. A single node's is 0. */
    default Set<Integer> responsiveNodeEpochs() {
        return Set.of(0);
    }

    /** Submits what takes the place of {@link Config#sessions()}, also when the state is loaded again. */
    void configure(Command.ConfigureSessions sessions);

    /** Takes one event loop's commands without blocking. The byte count is returned with their effects, for backpressure. */
    void submit(List<Command> commands, long bytes);

    /** Reads the state between two batches. */
    <T> CompletableFuture<T> inspect(Function<StateView, T> question);

    /** Tells whether commands can be committed now. */
    boolean isReady();

    /** Returns the number of commits and the time that they took. */
    Map<Metric, Long> metrics();

    /** Commits what has been submitted, and closes the store. */
    @Override
    void close();

    static RefusedException unavailable() {
        return new RefusedException(ReasonCode.SERVER_UNAVAILABLE, "the broker cannot commit now");
    }

    /** Receives effects in the order of the log. */
    @FunctionalInterface
    interface Listener {
        void committed(List<Effect> effects, long bytes);

        /** Receives what to add to the monotonic clock to get the broker's own time, which deadlines follow. */
        default void clockSet(long offsetMillis) {}

        /** Receives the size of the heap that the replicated state must fit in, which may be less than this node's. */
        default void heapLimitSet(long bytes) {}

        /** Returns a future that completes once the event loops have handled the effects so far. */
        default CompletableFuture<Void> caughtUp() {
            return CompletableFuture.completedFuture(null);
        }
    }
}
