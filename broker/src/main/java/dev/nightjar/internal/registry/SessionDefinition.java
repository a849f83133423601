package dev.nightjar.internal.registry;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.nightjar.mqtt.codec.Reader;
import dev.nightjar.mqtt.codec.Subscription;
import dev.nightjar.mqtt.codec.Writer;
import java.util.List;

/**
 * A bridge or a feed, as the registry stores it.
 *
 * @param subscriptions those of its session
 * @param description what its maker wants to find again
 * @param settings a bridge's other settings, which the state machine does not read
 */
public record SessionDefinition(List<Subscription> subscriptions, String description, byte[] settings) {
    public static SessionDefinition of(byte[] stored) {
        var in = Reader.of(stored);
        return new SessionDefinition(Subscription.readAll(in), new String(in.block(), UTF_8), in.block());
    }

    public byte[] toBytes() {
        return Subscription.writeAll(new Writer(), subscriptions)
                .block(description.getBytes(UTF_8))
                .block(settings)
                .toBytes();
    }

    @Override
    public String toString() {
        return "SessionDefinition";
    }
}
