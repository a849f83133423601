package dev.nightjar.internal.state;

import dev.nightjar.access.Action;
import dev.nightjar.admin.Fate;
import dev.nightjar.api.Discard;
import dev.nightjar.internal.queue.Queue;
import dev.nightjar.mqtt.topic.Topic;
import java.util.Objects;

/**
 * Keeps offline sessions from hoarding what they may not receive. Rules change and the state machine does not know them,
 * so it asks for them whenever such a queue has grown, and applies those that a command brings.
 */
final class OfflineAclSweep {
    /** How much a queue grows between screenings, and how much one command screens. */
    static final int STEP_BYTES = 256 << 10;

    private static final int SCREENED_BYTES = 8 << 20;

    private final StateContext step;
    private final Topic topic = new Topic();

    OfflineAclSweep(StateContext step) {
        this.step = step;
    }

    static void request(SessionState session) {
        if (session.principal != null && !session.isConnected() && !session.awaitsScreening) {
            session.awaitsScreening = true;
            session.unscreenedBytes = 0;
            session.step.emit(new Effect.RulesWanted(session.id, session.identity, session.principal));
        }
    }

    void screen(SessionState session, Command.SweepQueue command) {
        session.awaitsScreening = false;
        Queue queue = session.queue;
        if (queue == null
                || session.isConnected()
                || !command.principal().equals(session.principal)
                || !Objects.equals(command.identity(), session.identity)) {
            return;
        }
        long before = queue.size();
        session.screenedTo = queue.keepOnly(session.screenedTo, SCREENED_BYTES, message -> {
            topic.set(message);
            boolean allowed = command.rules().allowedBits(Action.RECEIVE.bits(), topic, null) != 0;
            if (!allowed && step.observer.wantsSteps()) {
                step.observer.onStep(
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
