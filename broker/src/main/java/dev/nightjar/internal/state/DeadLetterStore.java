package dev.nightjar.internal.state;

import static java.util.Objects.requireNonNull;

import dev.nightjar.internal.origin.OwnIds;
import dev.nightjar.internal.queue.MessageRange;
import dev.nightjar.internal.queue.Queue;
import dev.nightjar.internal.queue.Sharing;
import dev.nightjar.mqtt.codec.BridgeDeadLetter;
import dev.nightjar.mqtt.codec.DeliveryOptions;
import dev.nightjar.mqtt.codec.MessageView;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the messages that a bridge or a feed could not deliver, and gives them back. A dead letter is a retained message whose
 * publisher is that session, which no client can forge. It is stored without being delivered.
 */
final class DeadLetterStore {
    /** Finding one message in a queue costs about as much as writing this many bytes. */
    private static final int LOOKUP_BYTES = 4096;

    private final StateContext step;
    private final Retained retained;

    DeadLetterStore(StateContext step, Retained retained) {
        this.step = step;
        this.retained = retained;
    }

    void store(Command.StoreDeadLetter command) {
        boolean hasRoom = !step.isStoreFull();
        if (hasRoom) {
            store(command.sessionId(), MessageView.of(command.record()));
        }
        step.emit(new Effect.AdminResult(command.ticket(), hasRoom ? 1 : 0));
    }

    private void store(String sessionId, MessageView letter) {
        retained.store(letter, publisher(sessionId));
        step.requireSync();
    }

    private static Publisher publisher(String sessionId) {
        return new Publisher(sessionId, null, null, Map.of());
    }

    /** The letter takes the room of the queue's entry, which the caller settles, so even a full store takes it. */
    void setAside(SessionState bridge, Command.MoveToDeadLetters command) {
        step.budget.spend(LOOKUP_BYTES);
        Queue queue = requireNonNull(bridge.queue);
        for (MessageRange range : queue.read(command.position(), 1).ranges()) {
            if (range.first() == command.position() && queue.isOpen(range.first())) {
                var message = new MessageView();
                message.read(range.data(), range.from());
                var letter = new BridgeDeadLetter(
                        bridge.id.substring(OwnIds.BRIDGE.length()),
                        message.topic(),
                        command.reason(),
                        command.retried(),
                        message.retain());
                store(bridge.id, letter.wrap(message, command.topic()));
            }
        }
    }

    void resend(Command.ResendDeadLetter command, @Nullable SessionState session) {
        Retained.Value letter = retained.get(command.topic());
        MessageView message = null;
        Optional<DeliveryOptions> grant = Optional.empty();
        if (session != null && letter != null && letter.publisher().equals(session.id)) {
            message =
                    session.feed ? letter.message() : BridgeDeadLetter.unwrap(letter.message(), this::isRetainedValue);
            grant = session.feed
                    ? Optional.of(DeliveryOptions.UNCHANGED)
                    : BridgeQueues.grantFor(session, message.topic());
        }
        if (session == null || letter == null || message == null || grant.isEmpty()) {
            step.emit(new Effect.AdminResult(command.ticket(), -1));
            return;
        }
        // The answer goes first, so that a bridge knows the position before it sends from there.
        step.emit(new Effect.AdminResult(command.ticket(), session.queue == null ? 0 : session.queue.tail()));
        retained.remove(letter.message());
        step.requireSync();
        if (session.feed) {
            session.take(MessageRange.of(message), grant.get(), Sharing.NONE, publisher(session.id));
        } else {
            session.enqueue(MessageRange.of(message), grant.get(), null, Sharing.NONE);
        }
    }

    /** A value that has been replaced since must not replace the newer one at the other broker. */
    private boolean isRetainedValue(MessageView message) {
        Retained.Value value = retained.get(message.topic());
        return value == null
                ? message.payloadLength() == 0
                : value.message().payloadChecksum() == message.payloadChecksum();
    }
}
