package dev.nightjar.server.config;

import dev.nightjar.server.util.Spelling;
import dev.nightjar.util.Text;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.BiConsumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.tomlj.Toml;
import org.tomlj.TomlArray;
import org.tomlj.TomlParseResult;
import org.tomlj.TomlPosition;
import org.tomlj.TomlTable;

/** Reads the configuration file into sections. */
final class TomlFile {
    private static final String LISTENER = "listener";

    private final Path file;
    private final TomlParseResult toml;

    TomlFile(Path file, String text) {
        this.file = file;
        toml = Toml.parse(text);
        if (toml.hasErrors()) {
            // The parser quotes what it did not expect, and that may be a secret without its quotation marks.
            String what = String.valueOf(toml.errors().getFirst().getMessage())
                    .replaceFirst("(?s)^Unexpected '.*', expected", "Expected");
            throw new ConfigException(where(toml.errors().getFirst().position()) + " this is not valid TOML: " + what);
        }
    }

    void readTop(Section top) {
        read(toml, top, Keys.top(), Set.of(LISTENER, BridgeKeys.TABLE, RouteKeys.TABLE));
    }

    List<Section> readListeners(Section top) {
        List<Setting<?>> settings = Keys.in(Setting.Scope.ONE_LISTENER, Setting.Scope.LISTENERS);
        return readTables(toml, LISTENER, top, (table, section) -> read(table, section, settings, Set.of()));
    }

    List<Section> readBridges() {
        return readTables(toml, BridgeKeys.TABLE, null, (table, bridge) -> {
            read(table, bridge, BridgeKeys.OF_BRIDGE, Set.of(BridgeKeys.TOPIC_TABLE));
            BiConsumer<TomlTable, Section> topic =
                    (inner, section) -> read(inner, section, BridgeKeys.OF_TOPIC, Set.of());
            bridge.tables().addAll(readTables(table, BridgeKeys.TABLE + "." + BridgeKeys.TOPIC_TABLE, null, topic));
        });
    }

    List<Section> readRoutes() {
        return readTables(toml, RouteKeys.TABLE, null, (table, route) -> read(table, route, RouteKeys.ALL, Set.of()));
    }

    /** Reads each table of a list such as {@code [[listener]]}. */
    private List<Section> readTables(
            TomlTable outer, String name, @Nullable Section parent, BiConsumer<TomlTable, Section> reader) {
        var sections = new ArrayList<Section>();
        List<String> key = List.of(name.substring(name.indexOf('.') + 1));
        Object value = outer.get(key);
        if (value != null
                && !(value instanceof TomlArray array
                        && array.toList().stream().allMatch(TomlTable.class::isInstance))) {
            throw new ConfigException(where(outer.inputPositionOf(key)) + " write each " + key.getFirst() + " as [["
                    + name + "]], with double brackets");
        }
        TomlArray tables = outer.getArrayOrEmpty(key);
        for (int i = 0; i < tables.size(); i++) {
            var section = new Section(parent, where(tables.inputPositionOf(i)) + " this " + key.getFirst());
            reader.accept(tables.getTable(i), section);
            sections.add(section);
        }
        return sections;
    }

    private void read(TomlTable table, Section section, List<Setting<?>> settings, Set<String> tableNames) {
        Map<String, Setting<?>> byKey = settings.stream().collect(Collectors.toMap(Setting::key, setting -> setting));

        for (Map.Entry<String, Object> entry : table.entrySet()) {
            String key = entry.getKey();
            String where = where(table.inputPositionOf(List.of(key)));
            Setting<?> setting = byKey.get(key);
            if (setting != null) {
                section.put(setting, plain(entry.getValue()), directory(), where + " " + key);
            } else if (!tableNames.contains(key)) {
                var valid = new TreeSet<>(byKey.keySet());
                valid.addAll(tableNames);
                throw new ConfigException(where + " " + unknown(key, valid));
            }
        }
    }

    /** Returns what relative paths in the file start from. */
    Path directory() {
        return Objects.requireNonNullElse(file.getParent(), Path.of(""));
    }

    private static Object plain(Object value) {
        return switch (value) {
            case TomlArray array -> array.toList();
            case TomlTable table -> new TreeMap<>(table.toMap());
            default -> value;
        };
    }

    private static String unknown(String key, Set<String> valid) {
        if (valid.contains(BridgeKeys.PATTERN.key())
                && BridgeKeys.OF_BRIDGE.stream()
                        .anyMatch(setting -> setting.key().equals(key))) {
            return Text.quote(key) + " belongs to the bridge, before its first [[bridge.topic]]";
        }
        if (Keys.top().stream().anyMatch(setting -> setting.key().equals(key))) {
            return Text.quote(key) + " belongs at the top of the file, before the first [[table]]";
        }
        return "unknown key " + Text.quote(key)
                + Spelling.nearest(key, valid)
                        .map(name -> "; did you mean \"" + name + "\"?")
                        .orElse("");
    }

    private String where(@Nullable TomlPosition position) {
        return position == null ? file + ":" : file + ":" + position.line() + ":" + position.column() + ":";
    }
}
