package dev.nightjar.cluster.internal.raft;

import static java.util.Objects.requireNonNull;

import dev.nightjar.util.Disk;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.ratis.server.protocol.TermIndex;
import org.apache.ratis.server.storage.FileInfo;
import org.apache.ratis.server.storage.RaftStorage;
import org.apache.ratis.statemachine.SnapshotInfo;
import org.apache.ratis.statemachine.SnapshotRetentionPolicy;
import org.apache.ratis.statemachine.StateMachineStorage;
import org.apache.ratis.statemachine.impl.FileListSnapshotInfo;
import org.jspecify.annotations.Nullable;

/** The Raft snapshots: copies of the store, each in a directory named for the term and index of its last entry. */
final class SnapshotDirectory implements StateMachineStorage {
    private final BooleanSupplier keepsPrevious;

    private final Path directory;
    private final Path incoming;
    private volatile @Nullable SnapshotInfo latest;

    /** The previous snapshot may still be on its way to a follower, and so is worth keeping while there is room. */
    SnapshotDirectory(Path groupDirectory, BooleanSupplier keepsPrevious) {
        // These are the names that Ratis uses.
        directory = groupDirectory.resolve("sm");
        incoming = groupDirectory.resolve("tmp");
        this.keepsPrevious = keepsPrevious;
    }

    @Override
    public void init(RaftStorage storage) throws IOException {

        deleteIncoming();
        Disk.createPrivateDirectory(directory);
    }

    /** Rescans the directory, deletes old snapshots, and returns the latest. */
    Optional<Path> refresh() throws IOException {
        Disk.sync(directory);
        Disk.sync(requireNonNull(directory.getParent()));
        List<Path> all = Disk.list(directory).stream()
                .filter(path -> path.getFileName().toString().matches("\\d+_\\d+"))
                .sorted(Comparator.comparing(SnapshotDirectory::termIndex).reversed())
                .toList();
        if (all.isEmpty()) {
            return Optional.empty();
        }
        var files = new ArrayList<FileInfo>();
        for (Path file : Disk.list(all.getFirst())) {
            if (file.toString().endsWith(".md5")) {
                Files.delete(file); // Ratis leaves these beside what it received.
            } else {
                files.add(new FileInfo(file.toAbsolutePath(), null));
            }
        }
        latest = new FileListSnapshotInfo(files, termIndex(all.getFirst()));
        List<Path> kept = all.subList(0, Math.min(keepsPrevious.getAsBoolean() ? 2 : 1, all.size()));
        for (Path old : Disk.list(directory)) {
            if (!kept.contains(old)) {
                Disk.deleteTree(old);
            }
        }
        return Optional.of(all.getFirst());
    }

    private static TermIndex termIndex(Path snapshot) {
        String[] parts = snapshot.getFileName().toString().split("_", -1);
        return TermIndex.valueOf(Long.parseLong(parts[0]), Long.parseLong(parts[1]));
    }

    /** Returns where the snapshot that ends with this entry belongs. It counts after the next {@link #refresh}. */
    Path pathFor(TermIndex last) {
        return directory.resolve(last.getTerm() + "_" + last.getIndex());
    }

    void deleteIncoming() throws IOException {
        Disk.deleteTree(incoming);
    }

    /** Ratis receives each attempt into a directory of its own, and leaves those that broke off. */
    void removeAbandonedTransfers() throws IOException {
        File[] attempts = Objects.requireNonNullElse(
                incoming.toFile().listFiles((parent, name) -> name.startsWith("snapshot-")), new File[0]);
        Map<File, Long> changedAt =
                Stream.of(attempts).collect(Collectors.toMap(attempt -> attempt, File::lastModified));
        for (File old : Stream.of(attempts)
                .sorted(Comparator.<File, Long>comparing(attempt -> requireNonNull(changedAt.get(attempt)))
                        .reversed())
                .skip(1)
                .toList()) {
            Disk.deleteTree(old.toPath());
        }
    }

    /** Ratis drops its log for a snapshot that it has received, but does not sync that. */
    void syncIncoming() throws IOException {
        Disk.syncTree(incoming);
    }

    @Override
    public @Nullable SnapshotInfo getLatestSnapshot() {
        return latest;
    }

    @Override
    public void format() {}

    @Override
    public void cleanupOldSnapshots(SnapshotRetentionPolicy policy) {}
}
