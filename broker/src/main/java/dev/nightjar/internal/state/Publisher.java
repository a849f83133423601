package dev.nightjar.internal.state;

import dev.nightjar.admin.Visit;
import dev.nightjar.mqtt.codec.Reader;
import dev.nightjar.mqtt.codec.Writer;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Who published a message, as far as retained messages and feeds record it. A will outlives its session. */
record Publisher(
        String clientId,
        @Nullable String identity,
        @Nullable String username,
        Map<String, String> attributes) {
    static Publisher of(SessionState session) {
        Visit visit = session.visit;
        return new Publisher(
                session.id,
                session.identity,
                visit == null ? null : visit.username(),
                visit == null ? Map.of() : visit.attributes());
    }

    /** Returns about how much a feed adds to each of its messages. */
    long stampBytes() {
        long bytes = 32L + clientId.length() + (identity == null ? 0 : identity.length());
        for (Map.Entry<String, String> attribute : attributes.entrySet()) {
            bytes += 4L + attribute.getKey().length() + attribute.getValue().length();
        }
        return bytes;
    }

    Writer write(Writer out) {
        return out.string(clientId)
                .optionalString(identity)
                .optionalString(username)
                .strings(attributes);
    }

    static Publisher read(Reader in) {
        return new Publisher(in.text(), in.optionalText(), in.optionalText(), in.strings());
    }
}
