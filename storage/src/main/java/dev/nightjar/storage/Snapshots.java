package dev.nightjar.storage;

import dev.nightjar.internal.store.StoreException;
import dev.nightjar.util.Disk;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * How a backup gets a consistent copy from the process that has the store open. It leaves the file {@code X.request} in
 * the data folder and keeps touching it; the store answers with a folder {@code X} of hard links, or with {@code
 * X.failed}. So only someone who may write to the data folder can ask.
 */
final class Snapshots {
    private static final String REQUEST = ".request";
    private static final String FAILED = ".failed";
    private static final long POLL_MILLIS = 20;
    private static final Duration PATIENCE = Duration.ofMinutes(2);
    private static final Duration ABANDONED = Duration.ofMinutes(10);

    /** Tells why requests are refused, while they are. */
    volatile Supplier<Optional<String>> refusal = Optional::empty;

    private final Path folder;

    /** Reads a snapshot, and calls back now and then to show that it still needs it. */
    interface Reading {
        void read(Path snapshot, Progress progress) throws IOException;
    }

    interface Progress {
        void made() throws IOException;
    }

    Snapshots(Path folder) {
        this.folder = folder;
    }

    /** Answers new requests, and clears away what backups that were killed left behind. */
    void serveRequests(Consumer<Path> copyStore) throws IOException {
        for (Path entry : Disk.list(folder)) {
            String name = String.valueOf(entry.getFileName()).replaceFirst("\\..*", "");
            Path request = folder.resolve(name + REQUEST);
            if (System.currentTimeMillis() - request.toFile().lastModified() > ABANDONED.toMillis()) {
                Disk.deleteTree(entry);
            } else if (!Files.exists(folder.resolve(name)) && !Files.exists(folder.resolve(name + FAILED))) {
                take(copyStore, name);
            }
        }
    }

    private void take(Consumer<Path> copyStore, String name) throws IOException {
        Optional<String> why = refusal.get();
        if (why.isPresent()) {
            fail(name, why.get());
            return;
        }
        // RocksDB gives the folder its name only when it is complete.
        try {
            copyStore.accept(folder.resolve(name));
        } catch (StoreException e) {
            fail(name, String.valueOf(e.getMessage()));
        }
    }

    private void fail(String name, String why) throws IOException {
        Files.move(Files.writeString(folder.resolve(name + ".new"), why), folder.resolve(name + FAILED));
    }

    void request(Reading reading) throws IOException, InterruptedException {
        String name = UUID.randomUUID().toString();
        Path snapshot = folder.resolve(name);
        Path failed = folder.resolve(name + FAILED);
        Path request = Files.createFile(folder.resolve(name + REQUEST));
        Progress progress = () -> Files.setLastModifiedTime(request, FileTime.from(Instant.now()));
        try {
            for (long deadline = System.nanoTime() + PATIENCE.toNanos();
                    !Files.exists(snapshot);
                    Thread.sleep(POLL_MILLIS)) {
                if (Files.exists(failed) || System.nanoTime() - deadline > 0) {
                    throw new StoreException("the broker took no snapshot: "
                            + (Files.exists(failed) ? Files.readString(failed) : "it did not answer"));
                }
                progress.made();
            }
            reading.read(snapshot, progress);
        } finally {
            Files.deleteIfExists(request);
            Files.deleteIfExists(failed);
            Disk.deleteTree(snapshot);
        }
    }
}
