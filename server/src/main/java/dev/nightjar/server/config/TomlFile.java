package dev.nightjar.server.config;

import dev.nightjar.wire.Text;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.tomlj.Toml;
import org.tomlj.TomlArray;
import org.tomlj.TomlParseResult;
import org.tomlj.TomlPosition;
import org.tomlj.TomlTable;

/** Reads the configuration file into sections. */
final class TomlFile {
    static final String LISTENER = "listener";

    private final Path file;
    private final TomlParseResult toml;

    TomlFile(Path file, String text) {
        this.file = file;
        toml = Toml.parse(text);
        if (toml.hasErrors()) {
            // The parser quotes what it did not expect, and that may be a secret without its quotation marks.
            String what = String.valueOf(toml.errors().get(0).getMessage())
                    .replaceFirst("(?s)^Unexpected '.*', expected", "Expected");
            throw new Mistake(where(toml.errors().get(0).position()) + " this is not valid TOML: " + what);
        }
    }

    void readTop(Section top) {
        read(toml, top, Keys.top(), Set.of(LISTENER));
    }

    /** Reads each table of a list such as {@code [[listener]]}. */
    List<Section> readTables(String name, @Nullable Section parent, List<Setting<?>> settings) {
        var sections = new ArrayList<Section>();
        Object value = toml.get(List.of(name));
        if (value != null
                && !(value instanceof TomlArray array
                        && array.toList().stream().allMatch(TomlTable.class::isInstance))) {
            throw new Mistake(where(toml.inputPositionOf(List.of(name))) + " write each " + name + " as [[" + name
                    + "]], with double brackets");
        }
        TomlArray tables = toml.getArrayOrEmpty(List.of(name));
        for (int i = 0; i < tables.size(); i++) {
            var section = new Section(parent, where(tables.inputPositionOf(i)) + " this " + name);
            read(tables.getTable(i), section, settings, Set.of());
            sections.add(section);
        }
        return sections;
    }

    private void read(TomlTable table, Section section, List<Setting<?>> settings, Set<String> tableNames) {
        Map<String, Setting<?>> byKey = settings.stream().collect(Collectors.toMap(Setting::key, setting -> setting));
        Path folder = Objects.requireNonNullElse(file.getParent(), Path.of(""));
        for (Map.Entry<String, Object> entry : table.entrySet()) {
            String key = entry.getKey();
            String where = where(table.inputPositionOf(List.of(key)));
            Setting<?> setting = byKey.get(key);
            if (setting != null) {
                section.put(setting, entry.getValue(), folder, where + " " + key);
            } else if (!tableNames.contains(key)) {
                throw new Mistake(where + " "
                        + unknown(
                                key,
                                Stream.concat(byKey.keySet().stream(), tableNames.stream())
                                        .sorted()
                                        .toList()));
            }
        }
    }

    private static String unknown(String key, List<String> valid) {
        if (Keys.top().stream().anyMatch(setting -> setting.key().equals(key))) {
            return Text.quote(key) + " belongs at the top of the file, before the first [[table]]";
        }
        return "unknown key " + Text.quote(key)
                + Nearest.to(key, valid)
                        .map(name -> "; did you mean \"" + name + "\"?")
                        .orElse("");
    }

    private String where(@Nullable TomlPosition position) {
        return position == null ? file + ":" : file + ":" + position.line() + ":" + position.column() + ":";
    }
}
