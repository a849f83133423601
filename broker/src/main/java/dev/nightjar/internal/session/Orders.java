package dev.nightjar.internal.session;

import dev.nightjar.internal.commitlog.CommitLog;
import dev.nightjar.internal.origin.Origin;
import dev.nightjar.internal.state.Command;
import dev.nightjar.internal.state.Effect;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongFunction;

/** The administrator's commands that await their answers. They all go through the first loop. */
final class Orders {
    private final Loop loop;
    private final Map<Long, CompletableFuture<Long>> open = new HashMap<>();

    Orders(Loop loop) {
        this.loop = loop;
    }

    /** Submits a command from any thread. It is made with a ticket, which stands in for a connection's number. */
    CompletableFuture<Long> place(LongFunction<Command.AdminCommand> order) {
        var answer = new CompletableFuture<Long>();
        loop.post(() -> {
            long ticket = loop.nextConnectionId();
            open.put(ticket, answer);
            loop.commands.add(order.apply(ticket), 0);
        });
        return answer;
    }

    void complete(Effect.AdminResult effect) {
        CompletableFuture<Long> answer = open.remove(Origin.withoutNodeEpoch(effect.connection()));
        if (answer != null) {
            answer.complete(effect.count());
        }
    }

    void failAll() {
        open.values().forEach(answer -> answer.completeExceptionally(CommitLog.unavailable()));
        open.clear();
    }
}
