package dev.nightjar.internal.state;

import static java.util.Objects.requireNonNull;

import dev.nightjar.admin.Departure;
import dev.nightjar.api.ReasonCode;
import dev.nightjar.internal.origin.SessionKind;
import dev.nightjar.internal.registry.RegistryChange;
import dev.nightjar.internal.registry.SessionDefinition;
import dev.nightjar.internal.registry.Table;
import dev.nightjar.mqtt.codec.Connect;
import dev.nightjar.mqtt.codec.Subscription;
import dev.nightjar.util.Text;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Makes the sessions of bridges and feeds match the builder and the registry, so that messages queue even before those start. */
final class ConfiguredSessions {
    private static final Logger LOG = LoggerFactory.getLogger(ConfiguredSessions.class);
    private static final Departure REMOVED =
            new Departure(ReasonCode.ADMINISTRATIVE_ACTION, true, "it has been removed");

    private final Commit commit;
    private final Registry registry;
    private final Sessions sessions;
    private final OfflineSessions offline;
    private final SessionOwnership ownership;
    private final Subscribing subscribing;
    private final Forecasts forecasts;

    ConfiguredSessions(
            Commit commit,
            Registry registry,
            Sessions sessions,
            OfflineSessions offline,
            SessionOwnership ownership,
            Subscribing subscribing,
            Forecasts forecasts) {
        this.commit = commit;
        this.registry = registry;
        this.sessions = sessions;
        this.offline = offline;
        this.ownership = ownership;
        this.subscribing = subscribing;
        this.forecasts = forecasts;
    }

    /** Applies the builder's bridges and feeds. One of them takes the place of a stored one with its name, and keeps the queue. */
    void configure(Map<String, List<Subscription>> subscriptionsById) {
        subscriptionsById.keySet().stream().filter(this::isStored).forEach(id -> {
            LOG.warn(
                    "The configuration's bridge or route {} replaces the stored one",
                    Text.quote(SessionKind.decode(id).nameIn(id)));
            registry.write(RegistryChange.remove(Table.DEFINITIONS, id));
            registry.finishRevision();
        });
        if (commit.rules().managesFleets()) {
            subscriptionsById.forEach(this::subscribe); // As in define, since the broker may be running.
        }
        for (SessionState session : sessions.configured()) {
            if (!isStored(session.id)) {
                keepOnly(session, subscriptionsById.getOrDefault(session.id, List.of()));
                if (!subscriptionsById.containsKey(session.id)) {
                    retire(session);
                }
            }
        }
        if (!commit.rules().managesFleets()) {
            subscriptionsById.forEach(this::subscribe);
        }
    }

    private boolean isStored(String id) {
        return registry.get(Table.DEFINITIONS, id) != null;
    }

    private void retire(SessionState session) {
        if (session.queued() > 0) {
            LOG.warn(
                    "The queue of {} is kept in case it returns. The HTTP API can purge it.",
                    forecasts.format(requireNonNull(session.queue)));
        } else if (commit.rules().managesFleets()) {
            ownership.endNow(session, REMOVED);
        } else {
            offline.end(session);
        }
    }

    /** Applies a change of the registry. Removing a definition deletes its queue. */
    void define(String id, @Nullable SessionDefinition definition) {
        Optional<SessionState> existing = Optional.ofNullable(sessions.withId(id));
        if (definition == null) {
            existing.ifPresent(session -> ownership.endNow(session, REMOVED));
        } else {
            // The new filters come first, since event loops read the index meanwhile and must find one of the two.
            subscribe(id, definition.subscriptions());
            existing.ifPresent(session -> keepOnly(session, definition.subscriptions()));
        }
    }

    private void keepOnly(SessionState session, List<Subscription> wanted) {
        Set<String> filters = wanted.stream().map(Subscription::filter).collect(Collectors.toSet());
        session.allSubscriptions().stream()
                .map(Subscription::filter)
                .filter(filter -> !filters.contains(filter))
                .forEach(filter -> subscribing.remove(session, filter));
    }

    private void subscribe(String id, List<Subscription> wanted) {
        SessionState session = Objects.requireNonNullElseGet(
                offline.findForUpdate(id), () -> sessions.create(id, SessionKind.decode(id), null, true));
        session.expirySeconds = Connect.FOREVER;
        offline.save(session);
        List<Subscription> toReplay = wanted.stream()
                .filter(subscription -> !session.isFeed() && !session.subscriptions.containsKey(subscription.filter()))
                .toList();
        subscribing.add(session, wanted, toReplay);
    }
}
