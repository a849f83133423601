package dev.nightjar.internal.session;

import dev.nightjar.internal.bridge.BridgeConfig;
import dev.nightjar.internal.origin.Origin;
import dev.nightjar.internal.state.Command;
import dev.nightjar.internal.state.Retained;
import dev.nightjar.util.LogThrottle;
import dev.nightjar.util.Text;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The event loop's side of one bridge's dead letters: it names them, reports them, and puts them back in the queue. */
public final class BridgeLetters {
    private static final Logger LOG = LoggerFactory.getLogger(BridgeLetters.class);
    private static final long WARNING_INTERVAL_MILLIS = 1000;

    private final Loop loop;
    private final BridgeConfig plan;
    private final HangUps hangUps;

    /** The topics of the letters that are being retried, by their positions in the queue. If refused again, they keep them. */
    private final Map<Long, String> retried = new HashMap<>();

    private volatile Consumer<String> onSetAside = reason -> {};
    private final LogThrottle warnings = new LogThrottle(WARNING_INTERVAL_MILLIS);

    BridgeLetters(Loop loop, BridgeConfig plan, HangUps hangUps) {
        this.loop = loop;
        this.plan = plan;
        this.hangUps = hangUps;
    }

    /** Returns the topic below which the letters are retained. */
    public String topic() {
        return Retained.DEAD_LETTERS + Bridging.sessionId(plan);
    }

    /** Hears the reason for each new letter, on the event loop. */
    public void onSetAside(Consumer<String> listener) {
        onSetAside = listener;
    }

    void setAside(Origin origin, long position, String reason, boolean isRetried) {
        String topic = retried.get(position);
        if (topic == null) {
            // The ids sort in the order of the queue. The time keeps them unique if a new queue reuses the positions.
            topic = String.format(Locale.ROOT, "%s/%012d-%d", topic(), position, loop.nowMillis);
            warn("sets a message aside as a dead letter, because " + reason);
            onSetAside.accept(reason);
        }
        loop.commands.add(new Command.MoveToDeadLetters(origin, position, topic, reason, isRetried), 0);
    }

    void warn(String what) {
        if (warnings.allows(loop.steadyMillis)) {
            LOG.warn("The bridge {} {}", Text.quote(plan.name()), what);
        }
    }

    /** Lets the kinds of message at which the other broker hung up be sent again, and tells whether there were any. */
    public CompletableFuture<Boolean> forgetHangUps() {
        return CompletableFuture.supplyAsync(hangUps::forgetKinds, loop::post);
    }

    /** Moves letters back to the queue, and returns their positions there. Those of the last call must have been settled. */
    public CompletableFuture<List<Long>> retry(List<String> topics) {
        // From the loop, so that each position is noted before the loop sends from it.
        return CompletableFuture.runAsync(retried::clear, loop::post)
                .thenComposeAsync(
                        cleared -> CompletableFuture.allOf(
                                        topics.stream().map(this::retry).toArray(CompletableFuture<?>[]::new))
                                .thenApply(done -> List.copyOf(retried.keySet())),
                        loop::post);
    }

    private CompletableFuture<Void> retry(String topic) {
        return loop.orders
                .place(ticket -> new Command.ResendDeadLetter(ticket, Bridging.sessionId(plan), topic))
                .thenAccept(position -> {
                    if (position >= 0) {
                        retried.put(position, topic);
                    }
                });
    }
}
