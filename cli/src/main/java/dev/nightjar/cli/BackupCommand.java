package dev.nightjar.cli;

import dev.nightjar.cluster.Cluster;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(name = "backup", description = "Copy the stored state to a new file, also while the broker is serving.")
final class BackupCommand implements Callable<Integer> {
    @Parameters(paramLabel = "FILE", description = "The zip file to write.")
    Path file = Path.of("");

    @Mixin
    DataDirectoryFlags data = new DataDirectoryFlags();

    @Override
    public Integer call() throws InterruptedException {
        Cluster.backUp(data.directory(), file);
        System.out.println("Backed up " + data.directory() + " to " + file);
        return 0;
    }
}
