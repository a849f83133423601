package dev.nightjar.cluster.internal.raft;

import dev.nightjar.api.NightjarException;
import dev.nightjar.util.Disk;
import dev.nightjar.util.Text;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** What a node keeps in its cluster directory: Ratis's files, and whether they are those of a member. */
final class NodeFiles {
    private final Path raft;
    private final Path admitted;
    private final Path rejoining;

    NodeFiles(Path clusterDirectory) {
        raft = clusterDirectory.resolve("raft");
        admitted = clusterDirectory.resolve("node");
        rejoining = clusterDirectory.resolve("rejoining");
    }

    Path raftDirectory() {
        return raft;
    }

    Path groupDirectory() {
        return raft.resolve(Network.GROUP.getUuid().toString());
    }

    Path logDirectory() {
        return groupDirectory().resolve("current");
    }

    /** Returns the file that says how far the log has been synced at least. */
    Path syncedMark() {
        return groupDirectory().resolve("synced");
    }

    /** Prepares the directory for a start, and tells whether it is that of a member. */
    boolean prepare(String node) throws IOException {
        String owner = isAdmitted() ? Files.readString(admitted).strip() : node;
        if (!owner.equals(node)) {
            throw new NightjarException(
                    "this data directory belongs to the node " + Text.quote(owner) + ", not to " + node);
        }
        if (openLog()) {
            return true;
        }
        Files.deleteIfExists(admitted);
        Disk.deleteTree(raft);
        Disk.createPrivateDirectory(raft);
        return false;
    }

    /** Tells whether there is a member's log, and cuts a torn last write off it. */
    boolean openLog() throws IOException {
        Path earlier = raft.resolve(Network.GROUP_BEFORE_VERSIONS.getUuid().toString());
        if (Files.exists(earlier)) {
            Disk.rename(earlier, groupDirectory());
        }
        Path log = logDirectory();
        boolean exists = isAdmitted() && Files.exists(log.resolve("raft-meta"));
        if (exists) {
            TornWrites.repair(log, LogSync.syncedIndex(syncedMark()));
        }
        return exists;
    }

    boolean isAdmitted() {
        return Files.exists(admitted);
    }

    /** Records that the node is a member, so that its Raft state is trusted at the next start. */
    void admit(String node) throws IOException {
        Disk.rename(Files.writeString(admitted.resolveSibling("node.new"), node + "\n"), admitted);
        Files.deleteIfExists(rejoining);
    }

    /** Records that the node may add itself again, in case it stops between its removal and its return. */
    void noteWasMember() throws IOException {
        Disk.rename(Files.writeString(rejoining.resolveSibling("rejoining.new"), ""), rejoining);
    }

    boolean wasMember() {
        return Files.exists(rejoining);
    }
}
