package dev.nightjar.server.util;

import static java.util.Objects.requireNonNull;

import dev.nightjar.api.NightjarException;
import dev.nightjar.util.Disk;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFileAttributeView;
import java.nio.file.attribute.PosixFileAttributes;
import java.util.List;
import java.util.function.Supplier;

/** Writes files that hold secrets. */
public final class PrivateFile {
    private PrivateFile() {}

    /** Replaces a file atomically. A new file is for its owner only; an existing one keeps its permissions. */
    public static void write(Path file, List<String> lines) {
        try {
            Path target = locate(file);
            Path directory = requireNonNull(target.getParent());
            Path fresh = Files.createTempFile(directory, ".nightjar", ".new");
            try {
                Files.write(fresh, lines, StandardOpenOption.WRITE, StandardOpenOption.SYNC);
                copyAccess(target, fresh);
                Files.move(fresh, target, StandardCopyOption.ATOMIC_MOVE);
                Disk.sync(directory);
            } finally {
                Files.deleteIfExists(fresh);
            }
        } catch (IOException e) {
            throw new NightjarException("cannot write " + file + ": " + e, e);
        }
    }

    /** Runs an edit under an exclusive lock. The lock is on a separate file, because writing replaces this one. */
    public static <T> T whileLocked(Path file, Supplier<T> edit) {
        try {
            Path target = locate(file);
            Path lock = target.resolveSibling("." + target.getFileName() + ".lock");
            boolean isNew = !Files.exists(lock);
            try (var channel = FileChannel.open(lock, StandardOpenOption.CREATE, StandardOpenOption.WRITE)) {
                if (isNew) {
                    copyAccess(target, lock);
                }
                channel.lock(); // Closing releases it.
                return edit.get();
            }
        } catch (IOException e) {
            throw new NightjarException("cannot lock " + file + ": " + e, e);
        }
    }

    /** Follows links, and makes the directory if it is missing. */
    private static Path locate(Path file) throws IOException {
        Path target = Files.exists(file) ? file.toRealPath() : file.toAbsolutePath();
        Path directory = requireNonNull(target.getParent());
        if (!Files.isDirectory(directory)) {
            Files.createDirectories(directory);
        }
        return target;
    }

    private static void copyAccess(Path from, Path to) throws IOException {
        PosixFileAttributeView view = Files.getFileAttributeView(to, PosixFileAttributeView.class);
        if (view != null && Files.exists(from)) {
            PosixFileAttributes old = Files.readAttributes(from, PosixFileAttributes.class);
            view.setPermissions(old.permissions());
            view.setGroup(old.group());
            view.setOwner(old.owner());
        }
    }
}
