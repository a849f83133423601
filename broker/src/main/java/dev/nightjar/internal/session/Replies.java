package dev.nightjar.internal.session;

import static java.util.Objects.requireNonNull;

import dev.nightjar.api.ReasonCode;
import dev.nightjar.internal.origin.Origin;
import dev.nightjar.internal.state.Command;
import dev.nightjar.internal.state.Effect;
import dev.nightjar.mqtt.codec.Ack;
import dev.nightjar.mqtt.codec.PacketType;
import dev.nightjar.mqtt.codec.ReplyEncoder;
import dev.nightjar.mqtt.codec.Version;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Keeps a connection's replies in order: behind a command, they wait until the commit log has answered it. */
final class Replies {
    private static final int MOST_WAITING = 1 << 17;
    private static final int[] NO_ACKS = {};

    private static final class Pending {
        final Consumer<Effect.Answer> onAnswer;
        List<Runnable> afterwards = List.of();
        int[] acks = NO_ACKS;
        int count;

        Pending(Consumer<Effect.Answer> onAnswer) {
            this.onAnswer = onAnswer;
        }
    }

    private final Connection connection;
    private @Nullable ArrayDeque<Pending> pending;
    private @Nullable Pending newest;
    private int waitingAcks;
    private boolean cutOff;

    Replies(Connection connection) {
        this.connection = connection;
    }

    boolean isWaiting() {
        return newest != null;
    }

    boolean isFull() {
        return waitingAcks >= MOST_WAITING;
    }

    void send(int ack) {
        Pending behind = newest;
        if (behind == null) {
            write(ack);
            return;
        }
        if (behind.count == behind.acks.length) {
            behind.acks = Arrays.copyOf(behind.acks, Math.max(4, 4 * behind.count));
        }
        behind.acks[behind.count++] = ack;
        waitingAcks++;
    }

    /** Submits a command that holds about so many bytes. Replies sent from now on follow its answer. */
    void submit(Command command, long bytes, Consumer<Effect.Answer> onAnswer) {
        connection.loop.commands.add(command, bytes);
        expect(onAnswer);
    }

    /** Runs a task once the commands so far have been answered, and their replies sent. */
    void afterAnswers(Runnable task) {
        if (newest == null) {
            task.run();
        } else {
            newest.afterwards = newest.afterwards.isEmpty() ? new ArrayList<>() : newest.afterwards;
            newest.afterwards.add(task);
        }
    }

    /** Notes that a command has been added whose answer will come. */
    void expect(Consumer<Effect.Answer> onAnswer) {
        if (pending == null) {
            pending = new ArrayDeque<>(2);
        }
        newest = new Pending(onAnswer);
        pending.add(newest);
    }

    void answered(Effect.Answer answer) {
        ArrayDeque<Pending> all = requireNonNull(pending);
        Pending oldest = all.remove();
        if (all.isEmpty()) {
            pending = null;
            newest = null;
        }
        waitingAcks -= oldest.count;
        oldest.onAnswer.accept(answer);
        Effect.Published news = answer instanceof Effect.Published published
                        && published.refused().size() + published.unmatched().size() > 0
                ? published
                : null;
        for (int i = 0; i < oldest.count; i++) {
            write(news == null ? oldest.acks[i] : corrected(oldest.acks[i], news));
        }
        oldest.afterwards.forEach(Runnable::run);
    }

    private static int corrected(int ack, Effect.Published news) {
        int type = Ack.type(ack);
        int packetId = Ack.packetId(ack);
        if ((type != PacketType.PUBACK && type != PacketType.PUBREC) || Ack.isFailure(ack)) {
            return ack;
        }
        return news.refused().contains(packetId)
                ? Ack.of(type, packetId, ReasonCode.QUOTA_EXCEEDED)
                : news.unmatched().contains(packetId)
                        ? Ack.of(type, packetId, ReasonCode.NO_MATCHING_SUBSCRIBERS)
                        : ack;
    }

    private void write(int ack) {
        if (Ack.isFailure(ack) || cutOff) {
            writeFailure(ack);
        } else {
            connection.output.ack(ack, connection.peer.version());
        }
    }

    /**
     * Before MQTT 5 an ack cannot refuse, and a broker drops what a bridge refuses. A message without room then ends the connection unacknowledged, so that the
     * client keeps it. A forbidden one is acknowledged, since sending it again would never help.
     */
    private void writeFailure(int ack) {
        boolean noRoom = Ack.reasonCode(ack) == ReasonCode.QUOTA_EXCEEDED.code();
        boolean forbidden = Ack.reasonCode(ack) == ReasonCode.NOT_AUTHORIZED.code();
        String explanation =
                noRoom ? "there is no room to store the message" : "the client may not publish to this topic";
        ReplyEncoder peer = connection.peer;
        if ((peer.version() != Version.V5 || connection.bridging != null) && (noRoom || cutOff)) {
            cutOff = true;
            connection.end(Ending.byBroker(ReasonCode.QUOTA_EXCEEDED, explanation));
        } else if (peer.version() == Version.V5 && (noRoom || forbidden)) {
            connection.output.packet(peer.refusedPublish(ack, explanation));
        } else {
            connection.output.ack(ack, peer.version());
        }
    }

    /** Returns the turn's last command if it is of this kind and origin, so that it can be added to, or submits a new one. */
    <C extends Command.OfConnection> C extend(Class<C> kind, Origin origin, Function<Origin, C> fresh) {
        if (connection.loop.commands.last() instanceof Command.OfConnection last
                && kind.isInstance(last)
                && last.origin().equals(origin)) {
            return kind.cast(last);
        }
        C command = fresh.apply(origin);
        submit(command, 0, answer -> {});
        return command;
    }
}
