package dev.nightjar.storage.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.nightjar.api.NightjarException;
import dev.nightjar.internal.store.StoreException;
import dev.nightjar.util.Disk;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A locked data directory and its layout. Nothing in an existing one is changed until its format has been checked. */
public final class DataDirectory implements AutoCloseable {
    public static final String API_KEYS_FILE = "api-keys";

    static final int FORMAT = 6;
    static final String FORMAT_FILE = "format";
    static final String DATABASE = "store";
    /** The operator creates this file to start from a damaged journal, losing what follows the damage. */
    static final String ACCEPT_LOSS = "accept-loss";

    private static final Logger LOG = LoggerFactory.getLogger(DataDirectory.class);
    private static final String FORMAT_WORDS = "nightjar data format ";
    /** Becomes the format file once all else is in place, so that an interrupted first start or upgrade begins again. */
    private static final String UNFINISHED = "format.new";

    private static final String LOCK = "lock";
    private static final String CLUSTER = "cluster";
    /** Closing any channel to a file drops the process's lock on it, so this process must not open one twice. */
    private static final Set<Path> LOCKED_HERE = ConcurrentHashMap.newKeySet();

    /** Another broker has the directory. */
    static final class InUse extends NightjarException {
        InUse(Path path) {
            super("the data directory " + path + " is in use by another broker");
        }
    }

    final Path path;
    private final FileChannel lock;

    private DataDirectory(Path path, FileChannel lock) {
        this.path = path;
        this.lock = lock;
    }

    /** Locks a directory, which is made if it does not exist. */
    static DataDirectory lock(Path directory) {
        try {
            Disk.createPrivateDirectory(directory);
            Path path = directory.toRealPath();
            checkFormat(path);
            if (!LOCKED_HERE.add(path)) {
                throw new InUse(path);
            }
            try {
                return new DataDirectory(path, lockFile(path));
            } catch (IOException | InUse e) {
                LOCKED_HERE.remove(path);
                throw e;
            }
        } catch (IOException e) {
            throw StoreException.of("use the data directory " + directory, e);
        }
    }

    private static FileChannel lockFile(Path path) throws IOException {
        var channel = FileChannel.open(path.resolve(LOCK), StandardOpenOption.CREATE, StandardOpenOption.WRITE);
        if (channel.tryLock() == null) {
            channel.close();
            throw new InUse(path);
        }
        return channel;
    }

    private static void checkFormat(Path path) throws IOException {
        boolean hasDatabase = Files.exists(path.resolve(DATABASE));
        if (Files.exists(path.resolve(FORMAT_FILE))) {
            checkFormat(Files.readAllBytes(path.resolve(FORMAT_FILE)), "the data directory " + path);
            if (!hasDatabase && !Files.exists(path.resolve(CLUSTER))) {
                throw damaged(path, "its directory \"" + DATABASE + "\" is missing");
            }
        } else if (hasDatabase && !Files.exists(path.resolve(UNFINISHED))) {
            throw damaged(path, "its file \"" + FORMAT_FILE + "\" is missing");
        }
    }

    /** Returns the format that a file names, if this release can read it. */
    static int checkFormat(byte[] formatFile, String what) {
        String text = new String(formatFile, UTF_8).strip();
        if (!text.matches(FORMAT_WORDS + "[1-9]\\d{0,8}")) {
            throw new StoreException(what + " is damaged: its file \"" + FORMAT_FILE + "\" does not name a format");
        }
        int format = Integer.parseInt(text.substring(FORMAT_WORDS.length()));
        if (format > FORMAT) {
            throw new StoreException(what + " has format " + format
                    + ", which needs a newer Nightjar; this one reads up to format " + FORMAT);
        }
        return format;
    }

    static StoreException damaged(Path path, String how) {
        return new StoreException("the data directory " + path + " is damaged: " + how + "; nothing in it was changed");
    }

    boolean isNew() {
        return !Files.exists(path.resolve(FORMAT_FILE));
    }

    int format() throws IOException {
        return checkFormat(Files.readAllBytes(path.resolve(FORMAT_FILE)), "the data directory " + path);
    }

    /** Prepares an empty place for the database. Until {@link #finishCreating()}, a crash leaves the directory new. */
    void beginCreating(int format) throws IOException {
        prepareFormat(format);
        Disk.deleteTree(database());
        Disk.deleteTree(journal());
        Files.deleteIfExists(path.resolve(Format1.SYNC_MARK));
        Disk.createPrivateDirectory(database());
    }

    private void prepareFormat(int format) throws IOException {
        Disk.sync(Files.writeString(path.resolve(UNFINISHED), FORMAT_WORDS + format + "\n"));
        Disk.sync(path);
    }

    /** Marks the directory as having the current format, which earlier releases then refuse. */
    void finishUpgrading() throws IOException {
        if (format() < FORMAT) {
            prepareFormat(FORMAT);
            finishCreating();
            LOG.info("The data directory {} has been upgraded to format {}", path, FORMAT);
        }
        Files.deleteIfExists(path.resolve(Format1.SYNC_MARK));
    }

    void finishCreating() throws IOException {
        Disk.rename(path.resolve(UNFINISHED), path.resolve(FORMAT_FILE));
    }

    /** Denies other users access, unless the directory also holds foreign files or its permissions cannot be changed. */
    void makePrivate() throws IOException {
        Disk.makePrivate(database());
        var own = Set.of(
                path.resolve(LOCK),
                path.resolve(FORMAT_FILE),
                path.resolve("lost+found"),
                path.resolve(API_KEYS_FILE),
                database(),
                cluster(),
                journal(),
                ballast(),
                backupRequests());
        try {
            if (own.containsAll(Disk.list(path))) {
                Disk.makePrivate(path);
            }
        } catch (IOException e) {
            LOG.info("Only the inner directory {} is private: {}", database(), e.getMessage());
        }
    }

    Path database() {
        return path.resolve(DATABASE);
    }

    /** Tells whether the database is only a working copy of what a cluster's log and snapshots hold. */
    boolean isInCluster() {
        return Files.exists(cluster());
    }

    Path cluster() {
        return path.resolve(CLUSTER);
    }

    Path restoring() {
        return path.resolve("restoring");
    }

    Path journal() {
        return path.resolve("journal");
    }

    Path acceptLoss() {
        return path.resolve(ACCEPT_LOSS);
    }

    Path ballast() {
        return path.resolve("ballast");
    }

    Path backupRequests() {
        return backupRequestsIn(path);
    }

    static Path backupRequestsIn(Path directory) {
        return directory.resolve("snapshots");
    }

    @Override
    public void close() {
        try {
            lock.close();
        } catch (IOException e) {
            LOG.warn("The lock on {} was not released cleanly: {}", path, e.getMessage());
        }
        LOCKED_HERE.remove(path);
    }
}
