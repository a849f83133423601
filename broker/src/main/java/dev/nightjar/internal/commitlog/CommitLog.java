package dev.nightjar.internal.commitlog;

import dev.nightjar.admin.Metric;
import dev.nightjar.api.ReasonCode;
import dev.nightjar.api.RefusedException;
import dev.nightjar.internal.state.Command;
import dev.nightjar.internal.state.Effect;
import dev.nightjar.internal.state.StateLimits;
import dev.nightjar.internal.state.StateView;
import dev.nightjar.internal.time.Clock;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadFactory;
import java.util.function.Function;

/** Orders commands, commits them in groups, and releases their effects only once they are safe. */
public interface CommitLog extends AutoCloseable {
    /** The name of a broker that is in no cluster. */
    String SOLE_NODE = "nightjar";

    /** What a broker asks of its log. */
    record Config(StateLimits limits, Clock clock, Command.ConfigureSessions sessions) {}

    /** Opens a log that keeps its own store, as a cluster's does. */
    interface Provider {
        /** A limit of 0 stands for the whole disk. */
        CommitLog open(Path folder, long limitBytes, Config plan, ThreadFactory threads, Listener listener);
    }

    default String node() {
        return SOLE_NODE;
    }

    /** Tells whether this node is the one to work off a bridge's or feed's session. */
    default boolean ownsSession(String sessionId) {
        return true;
    }

    /** Takes what one loop gathered in one turn, without blocking. The bytes are handed back with the effects. */
    void submit(List<Command> commands, long bytes);

    /** Asks about the state between two batches. */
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

        /** Hears what to add to the steady clock to get the broker's own time, which deadlines follow. */
        default void clockSet(long offsetMillis) {}

        /** Returns what completes once the effects so far have been acted on. */
        default CompletableFuture<Void> caughtUp() {
            return CompletableFuture.completedFuture(null);
        }
    }
}
