package dev.nightjar.server;

import dev.nightjar.NightjarBuilder;
import java.nio.file.Path;
import picocli.CommandLine.Option;

final class DataFolderOption {
    @Option(
            names = "--data-dir",
            paramLabel = "DIR",
            description = "Folder for the stored state. Default: ./nightjar-data.")
    Path folder = NightjarBuilder.DEFAULT_DATA_DIRECTORY;
}
