package dev.nightjar.cli;

import dev.nightjar.server.config.Configuration;
import dev.nightjar.server.config.Keys;
import dev.nightjar.server.config.Section;
import java.nio.file.Path;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** Finds the data directory as {@code serve} would. */
final class DataDirectoryFlags {
    @Option(
            names = "--data-dir",
            paramLabel = "DIR",
            description = "Directory for the stored state. Default: nightjar-data.")
    @Nullable
    String directory;

    @Option(
            names = {"-c", "--config"},
            paramLabel = "FILE",
            description = "A TOML file that names the directory.")
    @Nullable
    Path file;

    Section settings() {
        return Configuration.load(file, System.getenv(), directory == null ? Map.of() : Map.of(Keys.DATA_DIR, directory))
                .top();
    }

    Path directory() {
        return settings().get(Keys.DATA_DIR);
    }
}
