package dev.nightjar.server;

import dev.nightjar.server.config.Configuration;
import dev.nightjar.server.config.Keys;
import dev.nightjar.server.config.Section;
import java.nio.file.Path;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** Finds the data folder as {@code serve} would. */
final class DataFolderOptions {
    @Option(
            names = "--data-dir",
            paramLabel = "DIR",
            description = "Folder for the stored state. Default: nightjar-data.")
    @Nullable
    String folder;

    @Option(
            names = {"-c", "--config"},
            paramLabel = "FILE",
            description = "A TOML file that names the folder.")
    @Nullable
    Path file;

    Section settings() {
        return Configuration.load(file, System.getenv(), folder == null ? Map.of() : Map.of(Keys.DATA_DIR, folder))
                .top();
    }

    Path folder() {
        return settings().get(Keys.DATA_DIR);
    }
}
