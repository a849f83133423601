package dev.nightjar.server.config.mosquitto;

import dev.nightjar.server.config.Setting;
import java.util.List;
import java.util.stream.Collectors;
import org.tomlj.Toml;

/** Writes TOML, one setting at a time. */
final class TomlWriter {
    private final StringBuilder text = new StringBuilder();

    boolean has(Setting<?> setting) {
        return text.toString().lines().anyMatch(line -> line.startsWith(setting.key() + " = "));
    }

    void append(String lines) {
        text.append(lines);
    }

    void table(String name) {
        text.append("\n[[").append(name).append("]]\n");
    }

    void set(Setting<?> setting, Object value) {
        text.append(setting.key()).append(" = ").append(format(value)).append('\n');
    }

    private static String format(Object value) {
        if (value instanceof List<?> list) {
            return list.stream().map(TomlWriter::format).collect(Collectors.joining(", ", "[", "]"));
        }
        return value instanceof String string ? "\"" + Toml.tomlEscape(string) + "\"" : value.toString();
    }

    @Override
    public String toString() {
        return text.toString();
    }
}
