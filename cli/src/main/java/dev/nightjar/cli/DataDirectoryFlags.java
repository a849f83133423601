package dev.nightjar.cli;

import dev.nightjar.server.config.Configuration;
import dev.nightjar.server.config.Keys;
import java.nio.file.Path;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** Finds the data directory as {@code serve} would. */
final class DataDirectoryFlags {
    @Option(names = "--data-dir", paramLabel = "DIR", description = "The data directory. Default: nightjar-data.")
    @Nullable
    String directory;

    @Option(
            names = {"-c", "--config"},
            paramLabel = "FILE",
            description = "A TOML file that sets data_dir.")
    @Nullable
    Path file;

    Configuration configuration() {
        return Configuration.load(
                file, System.getenv(), directory == null ? Map.of() : Map.of(Keys.DATA_DIR, directory));
    }

    Path directory() {
        return configuration().find(Keys.DATA_DIR).orElseThrow();
    }
}
