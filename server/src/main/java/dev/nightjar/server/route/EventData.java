package dev.nightjar.server.route;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.databind.node.POJONode;
import com.fasterxml.jackson.databind.node.TextNode;
import com.fasterxml.jackson.databind.util.RawValue;
import dev.nightjar.api.Message;
import dev.nightjar.server.plumbing.Encodings;
import io.cloudevents.CloudEventData;
import io.cloudevents.core.data.BytesCloudEventData;
import io.cloudevents.jackson.JsonCloudEventData;
import java.io.IOException;
import java.util.Optional;
import java.util.regex.Pattern;

/** Chooses between {@code data} and {@code data_base64} for a payload, as Azure Event Grid does. */
final class EventData {
    private static final Pattern JSON_TYPE =
            Pattern.compile("[^/]+/([^;]*\\+)?json\\s*(;.*)?", Pattern.CASE_INSENSITIVE);
    private static final JsonFactory JSON = JsonFactory.builder()
            .disable(JsonFactory.Feature.CANONICALIZE_FIELD_NAMES)
            .build();

    private EventData() {}

    /** JSON is passed on as it was written, so that no number loses a digit. */
    static CloudEventData of(Message message) {
        byte[] payload = message.payload();
        boolean textual = message.utf8()
                || message.contentType().filter(EventData::isJson).isPresent();
        return (textual ? Encodings.utf8(payload) : Optional.<String>empty())
                .<CloudEventData>map(text -> JsonCloudEventData.wrap(
                        isOneValue(text) ? new POJONode(new RawValue(text)) : new TextNode(text)))
                .orElseGet(() -> BytesCloudEventData.wrap(payload));
    }

    static boolean isJson(String contentType) {
        return JSON_TYPE.matcher(contentType).matches();
    }

    private static boolean isOneValue(String text) {
        try (JsonParser parser = JSON.createParser(text)) {
            return parser.nextToken() != null && parser.skipChildren().nextToken() == null;
        } catch (IOException e) {
            return false;
        }
    }
}
