package dev.nightjar.internal.state;

import dev.nightjar.internal.registry.RegistryChange;
import dev.nightjar.internal.registry.SessionDefinition;
import dev.nightjar.internal.registry.StoredAccess;
import dev.nightjar.internal.registry.StoredUser;
import dev.nightjar.internal.registry.Table;
import dev.nightjar.internal.store.CommitBudget;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Applies an administrator's changes to the registry, with what follows from them for the sessions. */
final class RegistryChanges {
    private final Commit commit;
    private final Registry registry;
    private final QueueStores queues;
    private final Sessions sessions;
    private final SessionOwnership ownership;
    private final ConfiguredSessions configured;

    RegistryChanges(
            Commit commit,
            Registry registry,
            QueueStores queues,
            Sessions sessions,
            SessionOwnership ownership,
            ConfiguredSessions configured) {
        this.commit = commit;
        this.registry = registry;
        this.queues = queues;
        this.sessions = sessions;
        this.ownership = ownership;
        this.configured = configured;
    }

    /** Returns false if the command must be tried again, because a deleted user has more sessions than one commit can end. */
    boolean apply(Command.ChangeRegistry command) {
        long answer = check(command.changes());
        if (answer == 0) {
            // The sessions go first, so that a crash cannot leave those of a user that no longer exists.
            if (!command.changes().stream().allMatch(this::endSessionsOfDeletedUser)) {
                return false;
            }
            for (RegistryChange change : command.changes()) {
                byte[] before = registry.write(change);
                answer += before == null ? 0 : 1;
                if (!Arrays.equals(before, change.value())) {
                    affectSessions(change, before);
                }
            }
            registry.finishRevision();
        }
        commit.emit(new Effect.AdminResult(command.ticket(), answer));
        return true;
    }

    /** A full store still takes bans, and changes to what exists, since those may be what locks an intruder out. */
    private long check(List<RegistryChange> changes) {
        for (RegistryChange change : changes) {
            if (change.condition() != RegistryChange.Condition.NONE && !change.isAllowedBy(current(change))) {
                return Command.ChangeRegistry.CONFLICT;
            }
            if (queues.isStoreFull()
                    && change.value() != null
                    && change.table() != Table.BANS
                    && current(change) == null) {
                return Command.ChangeRegistry.NO_ROOM;
            }
        }
        return 0;
    }

    private byte @Nullable [] current(RegistryChange change) {
        return registry.get(change.table(), change.name());
    }

    private boolean endSessionsOfDeletedUser(RegistryChange change) {
        if (change.table() == Table.USERS && change.value() == null) {
            for (Iterator<SessionState> rest =
                            sessions.withIdentity(change.name()).iterator();
                    rest.hasNext(); ) {
                if (!commit.hasBudget()) {
                    return false;
                }
                commit.spend(CommitBudget.KEY_BYTES);
                ownership.endNow(rest.next(), Effect.Disconnect.REVOKED);
            }
        }
        return true;
    }

    private void affectSessions(RegistryChange change, byte @Nullable [] before) {
        String name = change.name();
        byte[] value = change.value();
        switch (change.table()) {
            case USERS -> {
                boolean revoked = before != null
                        && value != null
                        && StoredAccess.credentialsOf(StoredUser.of(before))
                                != StoredAccess.credentialsOf(StoredUser.of(value));
                forConnected(sessions.withIdentity(name), revoked ? this::revoke : this::sendAccess);
            }
            case USER_RULES ->
                forConnected(
                        name.equals(StoredAccess.ANONYMOUS)
                                ? sessions.all().stream().filter(session -> session.identity == null)
                                : sessions.withIdentity(name),
                        this::sendAccess);
            case CLIENT_RULES -> forConnected(Stream.ofNullable(sessions.withId(name)), this::sendAccess);
            case DEFINITIONS -> configured.define(name, value == null ? null : SessionDefinition.of(value));
            case COMMON_RULES, BANS -> {} // Each node applies these to its own connections.
        }
    }

    private static void forConnected(Stream<SessionState> candidates, Consumer<SessionState> action) {
        candidates.filter(SessionState::isConnected).forEach(action);
    }

    private void revoke(SessionState session) {
        commit.emit(new Effect.Disconnect(session.connection, Effect.Disconnect.REVOKED));
    }

    private void sendAccess(SessionState session) {
        commit.emit(new Effect.AccessChanged(session.connection, registry.accessOf(session.identity, session.id)));
    }
}
