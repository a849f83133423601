package dev.nightjar.storage.internal;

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
 * How a backup gets a consistent copy from the process that has the store open. The backup creates the file {@code
 * X.request} in the data directory and keeps touching it. The store answers with a directory {@code X} of hard links, or
 * with {@code X.failed}. So only someone who may write to the data directory can ask.
 */
final class BackupRequests {
    private static final String REQUEST = ".request";
    private static final String FAILED = ".failed";
    private static final long POLL_MILLIS = 20;
    private static final Duration TIMEOUT = Duration.ofMinutes(2);
    private static final Duration ABANDONED = Duration.ofMinutes(10);

    /** Gives the reason why requests are refused, or nothing if they are not. */
    private volatile Supplier<Optional<String>> refusal = Optional::empty;

    private final Path directory;

    /** Reads a copy of the store, and calls back now and then to show that it still needs it. */
    interface Reading {
        void read(Path copy, Progress progress) throws IOException;
    }

    interface Progress {
        void made() throws IOException;
    }

    BackupRequests(Path directory) {
        this.directory = directory;
    }

    void refuse(Supplier<Optional<String>> reason) {
        refusal = reason;
    }

    /** Answers new requests, and deletes what killed backups left behind. */
    void serveRequests(Consumer<Path> copyStore) throws IOException {
        for (Path entry : Disk.list(directory)) {
            String name = String.valueOf(entry.getFileName()).replaceFirst("\\..*", "");
            Path request = directory.resolve(name + REQUEST);
            if (System.currentTimeMillis() - request.toFile().lastModified() > ABANDONED.toMillis()) {
                Disk.deleteTree(entry);
            } else if (!Files.exists(directory.resolve(name)) && !Files.exists(directory.resolve(name + FAILED))) {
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
        // The directory gets its name only when it is complete.
        try {
            copyStore.accept(directory.resolve(name));
        } catch (StoreException e) {
            fail(name, String.valueOf(e.getMessage()));
        }
    }

    private void fail(String name, String why) throws IOException {
        Files.move(Files.writeString(directory.resolve(name + ".new"), why), directory.resolve(name + FAILED));
    }

    void request(Reading reading) throws IOException, InterruptedException {
        String name = UUID.randomUUID().toString();
        Path copy = directory.resolve(name);
        Path failed = directory.resolve(name + FAILED);
        Path request = Files.createFile(directory.resolve(name + REQUEST));
        Progress progress = () -> Files.setLastModifiedTime(request, FileTime.from(Instant.now()));
        try {
            for (long deadline = System.nanoTime() + TIMEOUT.toNanos();
                    !Files.exists(copy);
                    Thread.sleep(POLL_MILLIS)) {
                if (Files.exists(failed) || System.nanoTime() - deadline > 0) {
                    throw new StoreException("the broker made no copy of its store: "
                            + (Files.exists(failed) ? Files.readString(failed) : "it did not answer"));
                }
                progress.made();
            }
            reading.read(copy, progress);
        } finally {
            Files.deleteIfExists(request);
            Files.deleteIfExists(failed);
            Disk.deleteTree(copy);
        }
    }
}
