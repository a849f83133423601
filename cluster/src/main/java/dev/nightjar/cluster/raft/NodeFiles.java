package dev.nightjar.cluster.raft;

import dev.nightjar.api.NightjarException;
import dev.nightjar.util.Disk;
import dev.nightjar.util.Text;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** What a node keeps in its cluster folder: Ratis's files, and whether they are those of a member. */
final class NodeFiles {
    private final Path raft;
    private final Path admitted;
    private final Path rejoining;

    NodeFiles(Path clusterFolder) {
        raft = clusterFolder.resolve("raft");
        admitted = clusterFolder.resolve("node");
        rejoining = clusterFolder.resolve("rejoining");
    }

    Path raftFolder() {
        return raft;
    }

    Path groupFolder() {
        return raft.resolve(Network.GROUP.getUuid().toString());
    }

    /** Tells whether the folder is that of a member, and makes it fit to start from. */
    boolean prepare(String node) throws IOException {
        String owner = isAdmitted() ? Files.readString(admitted).strip() : node;
        if (!owner.equals(node)) {
            throw new NightjarException(
                    "this data folder belongs to the node " + Text.quote(owner) + ", not to " + node);
        }
        if (openLog()) {
            return true;
        }
        Files.deleteIfExists(admitted);
        Disk.deleteTree(raft);
        Disk.createPrivateFolder(raft);
        return false;
    }

    /** Tells whether there is a member's log, and cuts a torn last write off it. */
    boolean openLog() throws IOException {
        Path log = groupFolder().resolve("current");
        boolean exists = isAdmitted() && Files.exists(log.resolve("raft-meta"));
        if (exists) {
            TornWrites.repair(log);
        }
        return exists;
    }

    boolean isAdmitted() {
        return Files.exists(admitted);
    }

    /** Notes that the node's state can be trusted at its next start. */
    void admit(String node) throws IOException {
        Disk.rename(Files.writeString(admitted.resolveSibling("node.new"), node + "\n"), admitted);
        Files.deleteIfExists(rejoining);
    }

    /** Notes that the node may add itself, in case it stops after leaving. */
    void noteWasMember() throws IOException {
        Disk.rename(Files.writeString(rejoining.resolveSibling("rejoining.new"), ""), rejoining);
    }

    boolean wasMember() {
        return Files.exists(rejoining);
    }
}
