package dev.nightjar.internal.state;

import static java.util.Objects.requireNonNull;

import dev.nightjar.internal.queue.MessageRange;
import dev.nightjar.internal.queue.Queue;
import dev.nightjar.internal.queue.SequenceSet;
import dev.nightjar.internal.queue.Sharing;
import dev.nightjar.mqtt.codec.BridgeDeadLetter;
import dev.nightjar.mqtt.codec.DeliveryOptions;
import dev.nightjar.mqtt.codec.MessageView;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the messages that a bridge or a feed could not deliver, and queues them again on request. A dead letter is
 * stored, but not delivered, as a retained message whose publisher is that session, which no client can forge.
 */
final class DeadLetterStore {
    /** Finding one message in a queue costs about as much as writing this many bytes. */
    private static final int LOOKUP_BYTES = 4096;

    private final Commit commit;
    private final QueueStores queues;
    private final SessionQueues sessionQueues;
    private final Retained retained;

    DeadLetterStore(Commit commit, QueueStores queues, SessionQueues sessionQueues, Retained retained) {
        this.commit = commit;
        this.queues = queues;
        this.sessionQueues = sessionQueues;
        this.retained = retained;
    }

    void store(Command.StoreDeadLetter command) {
        boolean hasRoom = !queues.isStoreFull();
        if (hasRoom) {
            store(command.sessionId(), MessageView.of(command.record()));
        }
        commit.emit(new Effect.AdminResult(command.ticket(), hasRoom ? 1 : 0));
    }

    private void store(String sessionId, MessageView deadLetter) {
        retained.store(deadLetter, sessionId, null);
        commit.requireSync();
    }

    /** Moves a message out of a bridge's queue. That frees as much as it takes, so it works even in a full store. */
    void moveFromQueue(SessionState bridge, Command.MoveToDeadLetters command) {
        commit.spend(LOOKUP_BYTES);
        Queue queue = requireNonNull(bridge.queue);
        for (MessageRange range : queue.read(command.position(), 1).ranges()) {
            if (range.first() == command.position() && queue.isUnacknowledged(range.first())) {
                var message = new MessageView();
                message.read(range.data(), range.from());
                var header = new BridgeDeadLetter(
                        bridge.kind.nameIn(bridge.id),
                        message.topic(),
                        command.reason(),
                        command.retried(),
                        message.retain());
                store(bridge.id, header.wrap(message, command.topic()));
            }
        }
        var position = new SequenceSet();
        position.add(command.position(), command.position() + 1);
        sessionQueues.acknowledge(bridge, position);
    }

    void resend(Command.ResendDeadLetter command, @Nullable SessionState session) {
        Retained.Value stored = retained.get(command.topic());
        if (session == null || stored == null || !stored.publisher().equals(session.id)) {
            commit.emit(new Effect.AdminResult(command.ticket(), -1));
            return;
        }
        MessageView message =
                session.isFeed() ? stored.message() : BridgeDeadLetter.unwrap(stored.message(), this::isRetainedValue);
        Optional<DeliveryOptions> options =
                session.isFeed() ? Optional.of(DeliveryOptions.UNCHANGED) : session.optionsFor(message.topic());
        // The answer goes first, so that a bridge knows the position before it sends from there.
        commit.emit(new Effect.AdminResult(command.ticket(), options.isPresent() ? session.queueTail() : -1));
        if (options.isEmpty()) {
            return;
        }
        retained.remove(stored.message());
        commit.requireSync();
        if (session.isFeed()) {
            var publisher = new Publisher(session.id, session.kind, null, null, Map.of());
            sessionQueues.offer(session, MessageRange.of(message), options.get(), Sharing.NONE, publisher);
        } else {
            sessionQueues.append(session, MessageRange.of(message), options.get(), null, Sharing.NONE);
        }
    }

    /** A retained value that has since been replaced must not overwrite the newer one at the remote broker. */
    private boolean isRetainedValue(MessageView message) {
        Retained.Value value = retained.get(message.topic());
        return value == null
                ? message.payloadLength() == 0
                : value.message().payloadChecksum() == message.payloadChecksum();
    }
}
