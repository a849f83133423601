package dev.nightjar.server.http;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonLocation;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.core.util.JsonParserDelegate;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.ObjectReader;
import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import com.fasterxml.jackson.databind.cfg.EnumFeature;
import com.fasterxml.jackson.databind.module.SimpleModule;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.ser.std.ToStringSerializer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/** Parses requests, and writes records as JSON with snake_case names, lower-case enums and RFC 3339 times. */
public final class Json {
    static final int MAX_DEPTH = 16;
    static final int MAX_TOKENS = 2_000_000;

    private static final ObjectMapper MAPPER = new ObjectMapper(JsonFactory.builder()
                    // Callers choose the field names, which would fill the JVM's string table.
                    .disable(JsonFactory.Feature.INTERN_FIELD_NAMES)
                    .streamReadConstraints(StreamReadConstraints.builder()
                            .maxNestingDepth(MAX_DEPTH)
                            .maxTokenCount(MAX_TOKENS)
                            .maxStringLength(Integer.MAX_VALUE)
                            .maxNameLength(0xFFFF)
                            .build())
                    .build())
            .setPropertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE)
            .configure(EnumFeature.WRITE_ENUMS_TO_LOWERCASE, true)
            .registerModule(new SimpleModule().addSerializer(Instant.class, ToStringSerializer.instance));
    private static final ObjectReader TREES = MAPPER.readerFor(JsonNode.class)
            .with(DeserializationFeature.FAIL_ON_TRAILING_TOKENS, DeserializationFeature.FAIL_ON_READING_DUP_TREE_KEY);

    private Json() {}

    public static ObjectNode tree(Object value) {
        return MAPPER.valueToTree(value);
    }

    /** Returns an object as maps, lists and plain values. */
    public static Map<String, Object> toMap(JsonNode object) {
        return MAPPER.convertValue(object, new TypeReference<LinkedHashMap<String, Object>>() {});
    }

    /** Reads a caller's JSON, or throws an {@link ApiError} that says where it is wrong. */
    public static JsonNode parse(byte[] text, String what, LongConsumer treeBytes) {
        try (JsonParser parser = new Metered(TREES.createParser(text), treeBytes)) {
            return TREES.readValue(parser);
        } catch (JsonProcessingException e) {
            JsonLocation at = e.getLocation();
            String where = at == null ? "" : " at line %d, column %d".formatted(at.getLineNr(), at.getColumnNr());
            throw ApiError.badRequest(what + " is not valid JSON" + where + ": "
                    + e.getOriginalMessage()
                            .replaceFirst(
                                    "(?s)^Unrecognized token '.*': was",
                                    "A word lacks its quotation marks: was") // It may be a secret.
                            .replaceAll(", from `.*`|(?s) \\((start marker|bound as).*|(?s) for `?ObjectNode.*", ""));
        } catch (IOException e) {
            throw ApiError.badRequest(what + " is not valid JSON: " + e.getMessage());
        }
    }

    /** Reports the memory that a JSON tree takes as it grows, which can be dozens of times the size of its text. */
    private static final class Metered extends JsonParserDelegate {
        private static final int TOKEN_BYTES = 48;
        private static final int TOKENS_AT_ONCE = 256;
        private final LongConsumer treeBytes;
        private int tokens;

        Metered(JsonParser parser, LongConsumer treeBytes) {
            super(parser);
            this.treeBytes = treeBytes;
        }

        @Override
        public @Nullable JsonToken nextToken() throws IOException {
            if (++tokens % TOKENS_AT_ONCE == 0) {
                treeBytes.accept(TOKENS_AT_ONCE * TOKEN_BYTES);
            }
            return super.nextToken();
        }
    }

    public static byte[] bytes(Object value) {
        try {
            return MAPPER.writeValueAsBytes(value);
        } catch (JsonProcessingException e) {
            throw new UncheckedIOException(e);
        }
    }
}
