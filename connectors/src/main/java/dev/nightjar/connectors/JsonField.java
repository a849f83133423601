package dev.nightjar.connectors;

import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.ObjectReader;
import dev.nightjar.api.Message;
import dev.nightjar.api.ReplyTopic;
import java.io.IOException;
import java.util.Optional;
import java.util.function.Function;

/**
 * Finds a field in a message's JSON payload, as the key of a {@link ReplyTopic}. Numbers are compared by their values.
 *
 * @param name the name of a field at the top or, if it begins with a slash, a JSON Pointer
 */
public record JsonField(String name) implements Function<Message, Optional<?>> {
    private static final ObjectReader JSON =
            new ObjectMapper().reader().with(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS);

    @Override
    public Optional<?> apply(Message message) {
        try {
            JsonNode payload = JSON.readTree(message.payload());
            JsonNode value = name.startsWith("/") ? payload.at(name) : payload.path(name);
            return value.isMissingNode()
                    ? Optional.empty()
                    : Optional.of(value.isNumber() ? value.decimalValue().stripTrailingZeros() : value);
        } catch (IOException e) {
            return Optional.empty();
        }
    }
}
