package dev.nightjar.internal.loop;

import static java.util.Objects.requireNonNull;

import dev.nightjar.api.ReasonCode;
import dev.nightjar.internal.origin.Origin;
import dev.nightjar.internal.state.Command;
import dev.nightjar.internal.state.Effect;
import dev.nightjar.mqtt.codec.Ack;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Keeps a connection's acknowledgements in order. Behind a command, they wait until the commit log has answered it. */
public final class ReplyQueue {
    private static final int MOST_WAITING_ACKS = 1 << 17;
    private static final int[] NO_ACKS = {};

    /** An unanswered command, and what follows its answer. */
    private static final class Pending {
        final Consumer<Effect.Answer> onAnswer;
        List<Runnable> tasks = List.of();
        int[] acks = NO_ACKS;
        int ackCount;

        Pending(Consumer<Effect.Answer> onAnswer) {
            this.onAnswer = onAnswer;
        }
    }

    private final CommandBuffer commands;
    private final ClientEndpoint endpoint;
    private @Nullable ArrayDeque<Pending> pending;
    private @Nullable Pending newest;
    private int waitingAcks;

    ReplyQueue(CommandBuffer commands, ClientEndpoint endpoint) {
        this.commands = commands;
        this.endpoint = endpoint;
    }

    /** Tells whether any command is unanswered. */
    public boolean isWaiting() {
        return newest != null;
    }

    /** Tells whether so many acknowledgements wait that no more requests should be read. */
    public boolean isFull() {
        return waitingAcks >= MOST_WAITING_ACKS;
    }

    public void send(int ack) {
        Pending last = newest;
        if (last == null) {
            endpoint.acknowledge(ack);
            return;
        }
        if (last.ackCount == last.acks.length) {
            last.acks = Arrays.copyOf(last.acks, Math.max(4, 4 * last.ackCount));
        }
        last.acks[last.ackCount++] = ack;
        waitingAcks++;
    }

    /** Submits a command that holds about so many bytes. Acknowledgements that are sent from now on follow its answer. */
    public void submit(Command command, long bytes, Consumer<Effect.Answer> onAnswer) {
        commands.add(command, bytes);
        expect(onAnswer);
    }

    /** Returns the turn's last command if it has this type and origin, so that it can be added to. Otherwise submits a new one. */
    public <C extends Command.OfConnection> C extend(Class<C> type, Origin origin, Function<Origin, C> factory) {
        if (commands.last() instanceof Command.OfConnection last
                && type.isInstance(last)
                && last.origin().equals(origin)) {
            return type.cast(last);
        }
        C command = factory.apply(origin);
        submit(command, 0, answer -> {});
        return command;
    }

    /** Notes that the caller has added a command that will be answered. */
    public void expect(Consumer<Effect.Answer> onAnswer) {
        if (pending == null) {
            pending = new ArrayDeque<>(2);
        }
        newest = new Pending(onAnswer);
        pending.add(newest);
    }

    /** Runs a task once the commands so far have been answered, and the acknowledgements behind them sent. */
    public void afterAnswers(Runnable task) {
        if (newest == null) {
            task.run();
        } else {
            newest.tasks = newest.tasks.isEmpty() ? new ArrayList<>() : newest.tasks;
            newest.tasks.add(task);
        }
    }

    void onAnswer(Effect.Answer answer) {
        ArrayDeque<Pending> all = requireNonNull(pending);
        Pending oldest = all.remove();
        if (all.isEmpty()) {
            pending = null;
            newest = null;
        }
        waitingAcks -= oldest.ackCount;
        oldest.onAnswer.accept(answer);
        Effect.Published exceptions = answer instanceof Effect.Published published
                        && published.refused().size() + published.unmatched().size() > 0
                ? published
                : null;
        for (int i = 0; i < oldest.ackCount; i++) {
            endpoint.acknowledge(exceptions == null ? oldest.acks[i] : corrected(oldest.acks[i], exceptions));
        }
        oldest.tasks.forEach(Runnable::run);
    }

    /** An acknowledgement is prepared before the commit, which may then refuse the message or find no subscriber. */
    private static int corrected(int ack, Effect.Published answer) {
        int packetId = Ack.packetId(ack);
        if (!Ack.answersPublish(ack) || Ack.isFailure(ack)) {
            return ack;
        }
        if (answer.refused().contains(packetId)) {
            return Ack.of(Ack.type(ack), packetId, ReasonCode.QUOTA_EXCEEDED);
        }
        return answer.unmatched().contains(packetId)
                ? Ack.of(Ack.type(ack), packetId, ReasonCode.NO_MATCHING_SUBSCRIBERS)
                : ack;
    }
}
