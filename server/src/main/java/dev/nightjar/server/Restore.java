package dev.nightjar.server;

import dev.nightjar.storage.Backups;
import java.nio.file.Path;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(name = "restore", description = "Make a data folder from a backup.")
final class Restore implements Runnable {
    @Parameters(paramLabel = "FILE", description = "The zip file to read.")
    Path file = Path.of("");

    @Mixin
    DataFolderOptions data = new DataFolderOptions();

    @Override
    public void run() {
        Backups.restore(file, data.folder());
        System.out.println("Restored " + file + " to " + data.folder());
    }
}
