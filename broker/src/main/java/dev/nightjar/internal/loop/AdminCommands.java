package dev.nightjar.internal.loop;

import dev.nightjar.internal.commitlog.CommitLog;
import dev.nightjar.internal.origin.Origin;
import dev.nightjar.internal.state.Command;
import dev.nightjar.internal.state.Effect;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongFunction;
import java.util.function.LongSupplier;

/** Submits the administrator's commands through one event loop, and matches the answers to them. */
public final class AdminCommands {
    private final EventLoop loop;
    private final CommandBuffer commands;
    private final LongSupplier tickets;
    private final Map<Long, CompletableFuture<Long>> unanswered = new HashMap<>();

    public AdminCommands(EventLoop loop, CommandBuffer commands, LongSupplier tickets) {
        this.loop = loop;
        this.commands = commands;
        this.tickets = tickets;
    }

    /** Submits a command from any thread. It is made with a ticket, which stands in for a connection's id. The result completes on the loop. */
    public CompletableFuture<Long> submit(LongFunction<Command.AdminCommand> command) {
        var answer = new CompletableFuture<Long>();
        loop.execute(() -> {
            long ticket = tickets.getAsLong();
            unanswered.put(ticket, answer);
            Command.AdminCommand made = command.apply(ticket);
            commands.add(made, made instanceof Command.ChangeRegistry change ? change.bytes() : 0);
        });
        return answer;
    }

    public void complete(Effect.AdminResult result) {
        CompletableFuture<Long> answer = unanswered.remove(Origin.withoutNodeEpoch(result.connection()));
        if (answer != null) {
            answer.complete(result.count());
        }
    }

    public void failAll() {
        unanswered.values().forEach(answer -> answer.completeExceptionally(CommitLog.unavailable()));
        unanswered.clear();
    }
}
