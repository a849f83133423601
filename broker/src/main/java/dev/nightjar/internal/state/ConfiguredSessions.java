package dev.nightjar.internal.state;

import static java.util.Objects.requireNonNull;

import dev.nightjar.internal.origin.SessionKind;
import dev.nightjar.mqtt.codec.Connect;
import dev.nightjar.mqtt.codec.Subscription;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Makes the sessions of bridges and feeds match the configuration, so that messages queue even before those start. */
final class ConfiguredSessions {
    private static final Logger LOG = LoggerFactory.getLogger(ConfiguredSessions.class);

    private final Sessions sessions;
    private final OfflineSessions offline;
    private final Subscribing subscribing;
    private final Forecasts forecasts;

    ConfiguredSessions(Sessions sessions, OfflineSessions offline, Subscribing subscribing, Forecasts forecasts) {
        this.sessions = sessions;
        this.offline = offline;
        this.subscribing = subscribing;
        this.forecasts = forecasts;
    }

    void configure(Map<String, List<Subscription>> subscriptionsById) {
        for (SessionState session : sessions.configured()) {
            List<Subscription> wanted = subscriptionsById.getOrDefault(session.id, List.of());
            session.allSubscriptions().stream()
                    .map(Subscription::filter)
                    .filter(filter -> wanted.stream().map(Subscription::filter).noneMatch(filter::equals))
                    .forEach(filter -> subscribing.remove(session, filter));
            if (subscriptionsById.containsKey(session.id)) {
                continue;
            }
            if (session.queued() == 0) {
                offline.end(session);
            } else {
                LOG.warn(
                        "The queue of {} is kept in case it returns. The HTTP API can purge it.",
                        forecasts.format(requireNonNull(session.queue)));
            }
        }
        subscriptionsById.forEach(this::configure);
    }

    private void configure(String id, List<Subscription> wanted) {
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
