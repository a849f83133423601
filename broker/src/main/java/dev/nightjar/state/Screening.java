package dev.nightjar.state;

import dev.nightjar.access.Action;
import dev.nightjar.admin.Fate;
import dev.nightjar.api.Discard;
import dev.nightjar.queue.Queue;
import dev.nightjar.topic.Topic;
import java.util.Objects;

/**
 * Keeps offline sessions from hoarding what they may not receive. Rules change and the state machine does not know them,
 * so it asks for them whenever such a queue has grown, and applies those that a command brings.
 */
final class Screening {
    /** How much a queue grows between screenings, and how much one command screens. */
    static final int STEP_BYTES = 256 << 10;

    private static final int SCREENED_BYTES = 8 << 20;

    private final Step step;
    private final Topic topic = new Topic();

    Screening(Step step) {
        this.step = step;
    }

    static void request(SessionState session) {
        if (session.principal != null && !session.isSending() && !session.awaitsScreening) {
            session.awaitsScreening = true;
            session.unscreenedBytes = 0;
            session.step.emit(new Effect.RulesWanted(session.id, session.identity, session.principal));
        }
    }

    void screen(SessionState session, Command.Screen command) {
        session.awaitsScreening = false;
        Queue queue = session.queue;
        if (queue == null
                || session.isSending()
                || !command.principal().equals(session.principal)
                || !Objects.equals(command.identity(), session.identity)) {
            return;
        }
        long before = queue.size();
        session.screenedTo = queue.keepOnly(session.screenedTo, SCREENED_BYTES, message -> {
            topic.set(message);
            boolean allowed = command.rules().allowedBits(Action.RECEIVE.bits(), topic, null) != 0;
            if (!allowed && step.tracer != null) {
                step.tracer.note(
                        message,
                        session.id,
                        Fate.NOT_AUTHORIZED,
                        () -> command.rules().explainRefusal(Action.RECEIVE.bits(), topic));
            }
            return allowed;
        });
        step.discard(session.id, Discard.NOT_AUTHORIZED, before - queue.size());
        if (session.screenedTo < queue.tail()) {
            request(session);
        }
    }
}
