package dev.nightjar.storage.internal;

import static java.util.Objects.requireNonNull;

import dev.nightjar.internal.store.StoreException;
import dev.nightjar.util.Disk;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Pattern;
import org.rocksdb.NativeLibraryLoader;
import org.rocksdb.RocksDB;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Loads RocksDB's native library. Left to itself, RocksDB leaves a copy in the temp directory after every crash. */
final class NativeLibrary {
    private static final Logger LOG = LoggerFactory.getLogger(NativeLibrary.class);
    private static final String PREFIX = "nightjar-rocksdb-";
    private static final Pattern COPY = Pattern.compile(PREFIX + "(\\d{1,18})-.*");
    private static boolean loaded;

    private NativeLibrary() {}

    static synchronized void load() throws IOException {
        if (loaded) {
            return;
        }
        Path directory;
        try {
            directory =
                    Files.createTempDirectory(PREFIX + ProcessHandle.current().pid() + "-");
        } catch (IOException e) {
            throw StoreException.of("use the temp directory, from which RocksDB is loaded", e);
        }
        try {
            NativeLibraryLoader.getInstance().loadLibrary(directory.toString());
            RocksDB.loadLibrary();
            loaded = true;
        } catch (UnsatisfiedLinkError e) {
            throw new StoreException(
                    "cannot load RocksDB from " + directory
                            + " (set java.io.tmpdir to a directory that allows programs): " + e.getMessage(),
                    e);
        } finally {
            deleteCopies(requireNonNull(directory.getParent()));
        }
    }

    /** Deletes this process's copy, which a loaded library no longer needs, and those of processes that have ended. */
    private static void deleteCopies(Path temp) {
        try (var copies = Files.newDirectoryStream(temp, PREFIX + "*")) {
            for (Path copy : copies) {
                var name = COPY.matcher(String.valueOf(copy.getFileName()));
                if (name.matches()
                        && Files.isWritable(copy)
                        && ProcessHandle.of(Long.parseLong(name.group(1)))
                                .filter(owner -> !owner.equals(ProcessHandle.current()))
                                .isEmpty()) {
                    Disk.deleteTree(copy);
                }
            }
        } catch (IOException e) {
            LOG.debug("A copy of the native library stays until a later start", e);
        }
    }
}
