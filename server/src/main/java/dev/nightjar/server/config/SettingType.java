package dev.nightjar.server.config;

import dev.nightjar.server.util.ByteSize;
import dev.nightjar.util.Text;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BiFunction;
import java.util.stream.Stream;

/**
 * A type of setting. Its values come as text from flags and the environment, or as the values, lists and maps of TOML or JSON.
 *
 * @param label the type's name in the help and the manual
 * @param parser takes a value and the directory that paths are relative to; throws {@link IllegalArgumentException}
 */
public record SettingType<T>(String label, BiFunction<Object, Path, T> parser) {

    static final SettingType<String> TEXT = new SettingType<>("TEXT", (value, directory) -> text(value));
    static final SettingType<Path> FILE =
            new SettingType<>("FILE", (value, directory) -> directory.resolve(text(value)));
    static final SettingType<Path> DIRECTORY = new SettingType<>("DIR", FILE.parser);
    static final SettingType<Long> NUMBER = new SettingType<>("N", (value, directory) -> number(value));
    static final SettingType<Long> BYTES =
            new SettingType<>("SIZE", (value, directory) -> ByteSize.parse(value.toString()));
    static final SettingType<Boolean> BOOLEAN = new SettingType<>(
            "true/false",
            (value, directory) -> Boolean.valueOf(oneOf("true", "false").parser.apply(value.toString(), directory)));
    static final SettingType<List<String>> LIST = new SettingType<>("LIST", (value, directory) -> list(value));

    /** Like {@link #LIST}, but a single string is not split at its commas. */
    static final SettingType<List<String>> TEXTS = new SettingType<>(
            "LIST",
            (value, directory) -> value instanceof List<?> array
                    ? array.stream().map(SettingType::text).toList()
                    : List.of(text(value)));

    static final SettingType<Map<String, String>> TABLE =
            new SettingType<>("TABLE", (value, directory) -> table(value));

    private static Map<String, String> table(Object value) {
        if (!(value instanceof Map<?, ?> table) || !table.values().stream().allMatch(String.class::isInstance)) {
            throw new IllegalArgumentException("must be a table of texts, such as { name = \"value\" }");
        }
        var texts = new TreeMap<String, String>();
        table.forEach((name, text) -> texts.put(text(name), text(text)));
        return texts;
    }

    static SettingType<String> oneOf(String... choices) {
        return new SettingType<>(String.join("/", choices), (value, directory) -> {
            if (!List.of(choices).contains(value.toString())) {
                throw new IllegalArgumentException(
                        "must be " + String.join(" or ", choices) + ", not " + Text.quote(value.toString()));
            }
            return value.toString();
        });
    }

    /** The error never repeats the value, which may be a secret. */
    private static String text(Object value) {
        if (value instanceof String text) {
            return text;
        }
        throw new IllegalArgumentException("must be text in quotes");
    }

    private static long number(Object value) {
        if (!value.toString().matches("\\d{1,18}")) {
            throw new IllegalArgumentException(
                    "must be a whole number without a sign or unit, not " + Text.quote(value.toString()));
        }
        return Long.parseLong(value.toString());
    }

    private static List<String> list(Object value) {
        Stream<String> items = value instanceof List<?> array
                ? array.stream().map(SettingType::text)
                : Stream.of(text(value).split(",", -1));
        return items.map(String::strip).filter(item -> !item.isEmpty()).toList();
    }
}
