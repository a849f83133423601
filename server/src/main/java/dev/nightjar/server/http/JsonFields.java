package dev.nightjar.server.http;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.LongNode;
import dev.nightjar.server.util.Spelling;
import dev.nightjar.util.Text;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Reads one JSON object, and names the field in every error. A null counts as a missing field. */
public final class JsonFields {
    private final JsonNode object;
    private final String path;

    /** @param path what precedes the fields' names in an error, such as {@code [3].properties.} */
    public JsonFields(JsonNode object, String path, Set<String> known) {
        this.object = object;
        this.path = path;
        if (!object.isObject()) {
            throw ApiError.badRequest(
                    (path.isEmpty() ? "the body" : path.substring(0, path.length() - 1)) + " must be a JSON object");
        }
        for (Map.Entry<String, JsonNode> field : object.properties()) {
            if (!known.contains(field.getKey())) {
                String name = field.getKey();
                String hint = name.length() > 100 ? "" : Spelling.suggest(name, known);
                throw ApiError.badRequest("unknown field " + Text.quote(path + name) + hint);
            }
        }
    }

    public @Nullable JsonNode find(String name) {
        JsonNode value = object.get(name);
        return value == null || value.isNull() ? null : value;
    }

    public @Nullable JsonFields object(String name, Set<String> known) {
        JsonNode value = find(name);
        return value == null ? null : inner(name, value, known);
    }

    public JsonFields inner(String name, JsonNode value, Set<String> known) {
        return new JsonFields(value, path + name + ".", known);
    }

    public String text(String name) {
        String text = optionalText(name);
        if (text == null) {
            throw invalid(name, "is required");
        }
        return text;
    }

    public @Nullable String optionalText(String name) {
        JsonNode value = find(name);
        return value == null ? null : text(name, value);
    }

    public String text(String name, JsonNode value) {
        if (!value.isTextual()) {
            throw invalid(name, "must be a string");
        }
        String text = value.textValue();
        for (int i = 0; i < text.length(); i++) {
            // UTF-8 has no form for half of a surrogate pair, so it would silently become a question mark.
            if (Character.isSurrogate(text.charAt(i)) && Character.charCount(text.codePointAt(i++)) == 1) {
                throw invalid(name, "has half of a surrogate pair");
            }
        }
        return text;
    }

    /** As in EMQX, a number may be in quotes, which is how scripts often fill in a template. */
    public long number(String name, long min, long max, long fallback) {
        JsonNode value = find(name);
        if (value == null) {
            return fallback;
        }
        if (value.isTextual() && value.textValue().matches("\\d{1,18}")) {
            value = LongNode.valueOf(Long.parseLong(value.textValue()));
        }
        if (!value.isIntegralNumber()
                || !value.canConvertToLong()
                || value.longValue() < min
                || value.longValue() > max) {
            throw invalid(name, "must be a whole number from " + min + " to " + max);
        }
        return value.longValue();
    }

    public boolean flag(String name) {
        JsonNode value = find(name);
        if (value != null && !value.asText().matches("true|false")) {
            throw invalid(name, "must be true or false");
        }
        return value != null && value.asBoolean();
    }

    public ApiError invalid(String name, String what) {
        return ApiError.badRequest(path + name + " " + what);
    }
}
