package dev.nightjar.internal.state;

import dev.nightjar.internal.origin.Origin;
import dev.nightjar.internal.origin.SessionKind;
import dev.nightjar.mqtt.codec.Reader;
import dev.nightjar.mqtt.codec.Writer;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Who published a message, as retained messages and feeds record it. This is a copy, since a will outlives its session. */
record Publisher(
        String clientId,
        SessionKind kind,
        @Nullable String identity,
        @Nullable String username,
        Map<String, String> attributes) {

    String displayName() {
        return kind.displayName(clientId);
    }

    /** Returns about how much a feed's envelope adds to each of this publisher's messages. */
    long envelopeBytes() {
        long bytes = 32L + clientId.length() + (identity == null ? 0 : identity.length());
        for (Map.Entry<String, String> attribute : attributes.entrySet()) {
            bytes += 4L + attribute.getKey().length() + attribute.getValue().length();
        }
        return bytes;
    }

    /** Makes a batch that no connection is waiting on, as for a will. */
    PublishBatch batchWithoutConnection(byte[] records) {
        return new PublishBatch(new Origin(Origin.NOBODY, clientId, kind), records);
    }

    Writer write(Writer out) {
        return out.string(clientId)
                .optionalString(identity)
                .optionalString(username)
                .strings(attributes);
    }

    static Publisher read(Reader in) {
        String clientId = in.text();
        return new Publisher(
                clientId, SessionKind.decode(clientId), in.optionalText(), in.optionalText(), in.strings());
    }
}
