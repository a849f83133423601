package dev.nightjar.cli;

import dev.nightjar.storage.Backups;
import java.nio.file.Path;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(name = "restore", description = "Make a data directory from a backup.")
final class RestoreCommand implements Runnable {
    @Parameters(paramLabel = "FILE", description = "The zip file to read.")
    Path file = Path.of("");

    @Mixin
    DataDirectoryFlags data = new DataDirectoryFlags();

    @Override
    public void run() {
        Backups.restore(file, data.directory());
        System.out.println("Restored " + file + " to " + data.directory());
    }
}
