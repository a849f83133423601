package dev.nightjar.server.api;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import dev.nightjar.api.Message;
import dev.nightjar.api.UserProperty;
import dev.nightjar.connectors.support.Encodings;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A message in the JSON of EMQX's publish API, which {@link MessageReader} reads. */
record MessageJson(
        String topic,
        int qos,
        boolean retain,
        Properties properties,
        @JsonUnwrapped Payload payload) {
    record Payload(String payload, String payloadEncoding, int payloadSize) {
        /** Takes the first bytes of a payload. They become text if they are UTF-8, and otherwise base64. */
        static Payload of(byte[] start, int size) {
            int mayBeCut = start.length < size ? 3 : 0; // The bytes of an incomplete last character.
            return IntStream.rangeClosed(0, mayBeCut)
                    .boxed()
                    .flatMap(cut -> Encodings.utf8(Arrays.copyOf(start, start.length - cut)).stream())
                    .findFirst()
                    .map(text -> new Payload(text, "plain", size))
                    .orElseGet(() -> new Payload(Base64.getEncoder().encodeToString(start), "base64", size));
        }
    }

    record Pair(String key, String value) {}

    /** EMQX's names, and two more fields for binary correlation data and for repeated user properties. */
    @JsonInclude(JsonInclude.Include.NON_NULL)
    record Properties(
            @Nullable Integer payloadFormatIndicator,
            @Nullable Long messageExpiryInterval,
            @Nullable String responseTopic,
            @Nullable String contentType,
            @Nullable String correlationData,
            byte @Nullable [] correlationDataBase64,
            @Nullable Map<String, String> userProperties,
            @Nullable List<Pair> userPropertyPairs) {
        static Properties of(Message message) {
            Optional<String> correlationText = message.correlationData().flatMap(Encodings::utf8);
            var byName = new LinkedHashMap<String, String>();
            var pairs = new ArrayList<Pair>();
            for (UserProperty property : message.userProperties()) {
                byName.put(property.name(), property.value());
                pairs.add(new Pair(property.name(), property.value()));
            }
            return new Properties(
                    message.utf8() ? 1 : null,
                    message.expiry().map(Duration::toSeconds).orElse(null),
                    message.responseTopic().orElse(null),
                    message.contentType().orElse(null),
                    correlationText.orElse(null),
                    correlationText.isPresent()
                            ? null
                            : message.correlationData().orElse(null),
                    pairs.isEmpty() ? null : byName,
                    pairs.isEmpty() ? null : pairs);
        }
    }

    /** Shows at most so many bytes of the payload. */
    static MessageJson of(Message message, int maxBytes) {
        byte[] whole = message.payload();
        return of(message, Payload.of(Arrays.copyOf(whole, Math.min(whole.length, maxBytes)), whole.length));
    }

    /** Takes a message whose payload has already been cut short from this size. */
    static MessageJson ofTruncated(Message message, int payloadBytes) {
        return of(message, Payload.of(message.payload(), payloadBytes));
    }

    private static MessageJson of(Message message, Payload payload) {
        return new MessageJson(message.topic(), message.qos(), message.retain(), Properties.of(message), payload);
    }
}
