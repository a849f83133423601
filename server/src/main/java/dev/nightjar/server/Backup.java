package dev.nightjar.server;

import dev.nightjar.cluster.Cluster;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(name = "backup", description = "Copy the stored state to a new file, also while the broker is serving.")
final class Backup implements Callable<Integer> {
    @Parameters(paramLabel = "FILE", description = "The zip file to write.")
    Path file = Path.of("");

    @Mixin
    DataFolderOptions data = new DataFolderOptions();

    @Override
    public Integer call() throws InterruptedException {
        Cluster.backUp(data.folder(), file);
        System.out.println("Backed up " + data.folder() + " to " + file);
        return 0;
    }
}
