package dev.nightjar.internal.state;

import static java.util.Objects.requireNonNull;

import dev.nightjar.mqtt.codec.Subscription;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Makes the sessions of bridges and feeds match the configuration, so that messages queue before anyone takes them. */
final class ConfiguredSessions {
    private static final Logger LOG = LoggerFactory.getLogger(ConfiguredSessions.class);

    private ConfiguredSessions() {}

    static void keep(Command.ConfigureSessions command, Sessions sessions, Subscribing subscribing) {
        for (SessionState session : sessions.standing()) {
            List<Subscription> wanted = command.subscriptions().getOrDefault(session.id, List.of());
            session.allSubscriptions().stream()
                    .map(Subscription::filter)
                    .filter(filter -> wanted.stream()
                            .noneMatch(subscription -> subscription.filter().equals(filter)))
                    .forEach(filter -> subscribing.remove(session, filter));
            if (command.subscriptions().containsKey(session.id)) {
                continue;
            }
            if (session.queued() == 0) {
                sessions.end(session);
            } else {
                LOG.warn(
                        "The queue of {} is kept in case it returns. The HTTP API can purge it.",
                        Forecasts.words(requireNonNull(session.queue), session.step));
            }
        }
        command.subscriptions().forEach((id, wanted) -> {
            SessionState session = sessions.everlasting(id);
            subscribing.add(
                    session,
                    wanted,
                    wanted.stream()
                            .filter(subscription -> !session.feed)
                            .filter(subscription -> !session.subscriptions.containsKey(subscription.filter()))
                            .toList());
        });
    }
}
