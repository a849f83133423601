package dev.nightjar.storage;

import dev.nightjar.api.NightjarException;
import dev.nightjar.storage.internal.BackupArchive;
import dev.nightjar.storage.internal.DataDirectory;
import java.nio.file.Path;

/** Copies a data directory's state to and from one zip file. */
public final class Backups {
    /** The name of the one file that a server keeps in the data directory beside those of the store. */
    public static final String API_KEYS_FILE = DataDirectory.API_KEYS_FILE;

    private Backups() {}

    /**
     * Writes everything that was acknowledged before the call to a new file, whether or not a broker is using the directory.
     *
     * @throws NightjarException if that cannot be done; then no file is left
     */
    public static void backUp(Path dataDirectory, Path file) throws InterruptedException {
        BackupArchive.backUp(dataDirectory, file);
    }

    /**
     * Makes a data directory from a backup.
     *
     * @throws NightjarException if the directory already has data, or the backup is damaged or too new
     */
    public static void restore(Path file, Path dataDirectory) {
        BackupArchive.restore(file, dataDirectory);
    }
}
