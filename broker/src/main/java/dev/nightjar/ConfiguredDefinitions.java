package dev.nightjar;

import dev.nightjar.internal.registry.SessionDefinition;
import dev.nightjar.internal.state.Command;
import dev.nightjar.mqtt.codec.Subscription;
import io.netty.handler.ssl.SslContext;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * The bridges and feeds of a builder, by the ids of their sessions.
 *
 * @param tls the contexts of the bridges that have their own
 */
record ConfiguredDefinitions(Map<String, SessionDefinition> definitions, Map<String, SslContext> tls) {
    Command.ConfigureSessions toCommand() {
        var subscriptions = new TreeMap<String, List<Subscription>>();
        definitions.forEach((id, definition) -> subscriptions.put(id, definition.subscriptions()));
        return new Command.ConfigureSessions(subscriptions);
    }
}
