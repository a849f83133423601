package dev.nightjar.server.testing;

import dev.nightjar.server.config.Setting;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;

/** The tables of settings in the manual, as they are and as they should be. */
public final class SettingsTables {
    private SettingsTables() {}

    public static List<String> rowsFor(List<Setting<?>> settings) {
        return settings.stream()
                .map(setting -> "| `%s` | %s | %s | %s |"
                        .formatted(
                                setting.key(),
                                setting.type().label(),
                                Objects.requireNonNullElse(setting.defaultValue(), ""),
                                setting.description()))
                .toList();
    }

    public static List<String> rowsOf(String page) throws IOException {
        return Files.readAllLines(Path.of("../docs", page)).stream()
                .filter(line -> line.matches("\\| `[a-z_]+` \\|.*"))
                .toList();
    }
}
