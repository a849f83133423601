package dev.nightjar.internal.bridge;

import dev.nightjar.internal.loop.AdminCommands;
import dev.nightjar.internal.loop.CommandBuffer;
import dev.nightjar.internal.loop.EventLoop;
import dev.nightjar.internal.origin.Origin;
import dev.nightjar.internal.session.BrokerLoop;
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

/** The event loop's side of one bridge's dead letters: it names them, logs them, and puts them back in the queue. */
public final class BridgeDeadLetters {
    private static final Logger LOG = LoggerFactory.getLogger(BridgeDeadLetters.class);
    private static final long WARNING_INTERVAL_MILLIS = 1000;

    private final EventLoop loop;
    private final CommandBuffer commands;
    private final AdminCommands adminCommands;
    private final BridgeConfig config;
    private final PoisonMessages poison;
    private final LogThrottle warnings = new LogThrottle(WARNING_INTERVAL_MILLIS);

    /** The topics of the dead letters that are being retried, by queue position. One that is refused again keeps its topic. */
    private final Map<Long, String> retried = new HashMap<>();

    private volatile Consumer<String> listener = reason -> {};

    BridgeDeadLetters(BrokerLoop brokerLoop, BridgeConfig config, PoisonMessages poison) {
        this.config = config;
        this.poison = poison;
        loop = brokerLoop.eventLoop();
        commands = brokerLoop.commands();
        adminCommands = brokerLoop.adminCommands();
    }

    /** Returns the topic below which the dead letters are retained. */
    public String topic() {
        return Retained.DEAD_LETTERS + config.sessionId();
    }

    /** Sets who is told the reason for each new dead letter, on the event loop. */
    public void setListener(Consumer<String> onNew) {
        listener = onNew;
    }

    /** Has the state machine move a message from the queue to the dead letters. */
    void add(Origin origin, long position, String reason, boolean isRetried) {
        String topic = retried.get(position);
        if (topic == null) {
            // The ids sort in the order of the queue. The time keeps them unique if a new queue reuses the positions.
            topic = String.format(Locale.ROOT, "%s/%012d-%d", topic(), position, loop.nowMillis());
            warn("sets a message aside as a dead letter, because " + reason);
            listener.accept(reason);
        }
        commands.add(new Command.MoveToDeadLetters(origin, position, topic, reason, isRetried), 0);
    }

    void warn(String what) {
        if (warnings.allows(loop.steadyMillis())) {
            LOG.warn("The bridge {} {}", Text.quote(config.name()), what);
        }
    }

    /** Lets the kinds of message at which the remote broker disconnected be sent again, and tells whether there were any. */
    public CompletableFuture<Boolean> forgetPoisonMessages() {
        return CompletableFuture.supplyAsync(poison::forgetKinds, loop);
    }

    /** Moves dead letters back to the queue, and returns their positions there. Those of the last call must have left the queue. */
    public CompletableFuture<List<Long>> retry(List<String> topics) {
        // This runs on the loop, so that each position is noted before the loop sends from it.
        return CompletableFuture.runAsync(retried::clear, loop)
                .thenComposeAsync(
                        cleared -> CompletableFuture.allOf(
                                        topics.stream().map(this::retry).toArray(CompletableFuture<?>[]::new))
                                .thenApply(done -> List.copyOf(retried.keySet())),
                        loop);
    }

    private CompletableFuture<Void> retry(String topic) {
        return adminCommands
                .submit(ticket -> new Command.ResendDeadLetter(ticket, config.sessionId(), topic))
                .thenAccept(position -> {
                    if (position >= 0) {
                        retried.put(position, topic);
                    }
                });
    }
}
