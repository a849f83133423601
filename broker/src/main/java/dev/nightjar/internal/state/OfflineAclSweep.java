package dev.nightjar.internal.state;

import dev.nightjar.access.Action;
import dev.nightjar.api.Discard;
import dev.nightjar.internal.access.RuleSet;
import dev.nightjar.internal.queue.Queue;
import dev.nightjar.mqtt.topic.Topic;
import java.util.Objects;

/**
 * Removes from offline sessions' queues what they may not receive. The state machine does not know the access rules, so
 * it asks for them whenever such a queue has grown, and a {@link Command.SweepQueue} brings them.
 */
final class OfflineAclSweep {
    /** How much a queue grows between two sweeps. */
    private static final int GROWTH_BYTES = 256 << 10;

    private static final int BYTES_PER_COMMAND = 8 << 20;

    private final Commit commit;
    private final StateTrace trace;
    private final Registry registry;
    private final Topic topic = new Topic();

    OfflineAclSweep(Commit commit, StateTrace trace, Registry registry) {
        this.registry = registry;
        this.commit = commit;
        this.trace = trace;
    }

    void onQueuedOffline(SessionState session, int bytes) {
        session.unsweptBytes += bytes;
        if (session.unsweptBytes >= GROWTH_BYTES) {
            request(session);
        }
    }

    void onDisconnected(SessionState session) {
        if (session.queuedBytes() >= GROWTH_BYTES) {
            request(session);
        }
    }

    private void request(SessionState session) {
        if (session.principal != null && !session.isConnected() && !session.awaitsSweep) {
            session.awaitsSweep = true;
            session.unsweptBytes = 0;
            commit.emit(new Effect.RulesWanted(
                    session.id, session.identity, session.principal, registry.accessOf(session.identity, session.id)));
        }
    }

    void sweep(SessionState session, Command.SweepQueue command) {
        session.awaitsSweep = false;
        Queue queue = session.queue;
        if (queue == null
                || session.isConnected()
                || !command.principal().equals(session.principal)
                || !Objects.equals(command.identity(), session.identity)) {
            return;
        }
        long before = queue.size();
        RuleSet rules = command.rules();
        session.sweptTo = queue.keepOnly(session.sweptTo, BYTES_PER_COMMAND, message -> {
            topic.set(message);
            boolean allowed = rules.allowedBits(Action.RECEIVE.bits(), topic, null) != 0;
            if (!allowed) {
                trace.notAuthorized(message, session, () -> rules.explainRefusal(Action.RECEIVE.bits(), topic));
            }
            return allowed;
        });
        commit.discard(session.id, Discard.NOT_AUTHORIZED, before - queue.size());
        if (session.sweptTo < queue.tail()) {
            request(session);
        }
    }
}
