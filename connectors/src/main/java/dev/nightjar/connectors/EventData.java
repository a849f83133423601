package dev.nightjar.connectors;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.databind.node.POJONode;
import com.fasterxml.jackson.databind.node.TextNode;
import com.fasterxml.jackson.databind.util.RawValue;
import dev.nightjar.api.Message;
import dev.nightjar.connectors.support.Encodings;
import io.cloudevents.CloudEventData;
import io.cloudevents.core.data.BytesCloudEventData;
import io.cloudevents.jackson.JsonCloudEventData;
import java.io.IOException;
import java.util.Optional;
import java.util.regex.Pattern;

/** Chooses between {@code data} and {@code data_base64} for a payload, as Azure Event Grid does. */
final class EventData {
    /** Well below the nesting depth that JSON parsers accept, even inside a batch. */
    static final int MAX_DEPTH = 500;

    /** The content types under which the CloudEvents SDK reads a JSON value. Under any other, data must be a string. */
    private static final Pattern SDK_JSON_TYPE = Pattern.compile("(application|text)/([a-zA-Z]+\\+)?json(;.*)?");

    private static final Pattern JSON_TYPE =
            Pattern.compile("[^/]+/([^;]*\\+)?json\\s*(;.*)?", Pattern.CASE_INSENSITIVE);
    private static final JsonFactory JSON = JsonFactory.builder()
            .disable(JsonFactory.Feature.CANONICALIZE_FIELD_NAMES)
            .streamReadConstraints(
                    StreamReadConstraints.builder().maxNestingDepth(MAX_DEPTH).build())
            .build();

    private EventData() {}

    /** JSON is passed on as it was written, so that no number loses a digit. */
    static CloudEventData of(Message message) {
        byte[] payload = message.payload();
        Optional<String> type = contentType(message);
        boolean isJsonToSdk = type.map(EventData::takesJsonValue).orElse(true);
        // If the SDK does not recognise a JSON content type, only base64 is read alike by it and by other readers.
        boolean textual = type.filter(EventData::isJson).isPresent() ? isJsonToSdk : message.utf8();
        return (textual ? Encodings.utf8(payload) : Optional.<String>empty())
                .<CloudEventData>map(text -> JsonCloudEventData.wrap(
                        isJsonToSdk && isOneValue(text) ? new POJONode(new RawValue(text)) : new TextNode(text)))
                .orElseGet(() -> BytesCloudEventData.wrap(payload));
    }

    /** Returns the message's content type, unless that is blank or has several lines. */
    static Optional<String> contentType(Message message) {
        return message.contentType().filter(type -> !type.isBlank() && type.matches(".*"));
    }

    static boolean isJson(String contentType) {
        return JSON_TYPE.matcher(contentType).matches();
    }

    static boolean takesJsonValue(String contentType) {
        return SDK_JSON_TYPE.matcher(contentType).matches();
    }

    private static boolean isOneValue(String text) {
        try (JsonParser parser = JSON.createParser(text)) {
            return parser.nextToken() != null && parser.skipChildren().nextToken() == null;
        } catch (IOException e) {
            return false;
        }
    }
}
