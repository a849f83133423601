package dev.nightjar.cli;

import dev.nightjar.cluster.Cluster;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "backup", description = "Copy the stored state to a new file, also while the broker is serving.")
final class BackupCommand implements Callable<Integer> {
    @Parameters(paramLabel = "FILE", description = "The zip file to write.")
    Path file = Path.of("");

    @Option(
            names = "--before-entry",
            paramLabel = "INDEX",
            description =
                    "For a stopped node of a cluster: leave out the Raft log from this entry on, because no node can apply it.")
    @Nullable
    Long beforeEntry;

    @Mixin
    DataDirectoryFlags data = new DataDirectoryFlags();

    @Override
    public Integer call() throws InterruptedException {
        if (beforeEntry == null) {
            Cluster.backUp(data.directory(), file);
        } else {
            Cluster.backUpBefore(beforeEntry, data.directory(), file);
        }
        System.out.println("Backed up " + data.directory() + " to " + file);
        return 0;
    }
}
