package dev.nightjar.connectors;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.cfg.JsonNodeFeature;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.nightjar.api.Message;
import dev.nightjar.util.Text;
import io.cloudevents.CloudEvent;
import io.cloudevents.CloudEventData;
import io.cloudevents.core.builder.CloudEventBuilder;
import io.cloudevents.core.data.BytesCloudEventData;
import io.cloudevents.jackson.JsonCloudEventData;
import io.cloudevents.jackson.JsonFormat;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Recognises messages that already are CloudEvents. An invalid one is treated as an ordinary message. */
final class EmbeddedCloudEvents {
    private static final Logger LOG = LoggerFactory.getLogger(EmbeddedCloudEvents.class);

    private static final Set<String> REQUIRED = Set.of("specversion", "id", "source", "type");
    private static final ObjectMapper JSON = new ObjectMapper(JsonFactory.builder()
                    .streamReadConstraints(StreamReadConstraints.builder()
                            .maxNestingDepth(EventData.MAX_DEPTH)
                            .build())
                    .build())
            .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS, DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
            .configure(JsonNodeFeature.STRIP_TRAILING_BIGDECIMAL_ZEROES, false)
            .registerModule(JsonFormat.getCloudEventJacksonModule());

    private EmbeddedCloudEvents() {}

    /** With {@code asBytes}, the data is what an HTTP body would hold; otherwise what the JSON format would. */
    static Optional<CloudEventBuilder> parse(Message message, boolean asBytes) {
        try {
            if (message.contentType().filter(EmbeddedCloudEvents::isStructured).isPresent()) {
                return Optional.of(structured(message, asBytes));
            }
            return message.userProperties().size() < REQUIRED.size() ? Optional.empty() : binary(message, asBytes);
        } catch (IOException | RuntimeException e) {
            LOG.debug("A message to {} is not a valid CloudEvent", Text.quote(message.topic()));
            return Optional.empty();
        }
    }

    private static boolean isStructured(String contentType) {
        return contentType.regionMatches(true, 0, JsonFormat.CONTENT_TYPE, 0, JsonFormat.CONTENT_TYPE.length());
    }

    private static CloudEventBuilder structured(Message message, boolean asBytes) throws IOException {
        var json = (ObjectNode) JSON.readTree(message.payload());
        JsonNode data = json.has("data_base64") ? null : json.remove("data");
        CloudEvent event = JSON.treeToValue(json, CloudEvent.class);
        CloudEventBuilder builder = CloudEventBuilder.v1(event);
        if (data != null) {
            String type = Objects.requireNonNullElse(event.getDataContentType(), "application/json");
            boolean asItIs = EventData.takesJsonValue(type) || (data.isTextual() && !asBytes);
            CloudEventData kept = asItIs
                    ? JsonCloudEventData.wrap(data)
                    : BytesCloudEventData.wrap(
                            (data.isTextual() && !EventData.isJson(type) ? data.textValue() : data.toString())
                                    .getBytes(UTF_8));
            builder.withData(asBytes ? type : event.getDataContentType(), kept);
        }
        return builder;
    }

    private static Optional<CloudEventBuilder> binary(Message message, boolean asBytes) {
        var attributes = new LinkedHashMap<String, String>();
        message.userProperties().stream()
                .filter(property -> property.name().matches("(?!data$)[a-z0-9]+"))
                .forEach(property -> attributes.putIfAbsent(property.name(), property.value()));
        if (!attributes.keySet().containsAll(REQUIRED) || !"1.0".equals(attributes.remove("specversion"))) {
            return Optional.empty();
        }
        CloudEventBuilder builder = CloudEventBuilder.v1();
        String type = EventData.contentType(message).orElse(attributes.get("datacontenttype"));
        attributes.forEach(builder::withContextAttribute);
        Optional.ofNullable(type).ifPresent(builder::withDataContentType);
        Message typed =
                type == null ? message : message.toBuilder().contentType(type).build();
        builder.withData(asBytes ? BytesCloudEventData.wrap(message.payload()) : EventData.of(typed));
        return Optional.of(CloudEventBuilder.v1(builder.build()));
    }
}
