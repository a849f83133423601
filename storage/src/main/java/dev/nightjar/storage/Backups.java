package dev.nightjar.storage;

import dev.nightjar.api.NightjarException;
import dev.nightjar.internal.store.Store;
import dev.nightjar.internal.store.StoreException;
import dev.nightjar.internal.time.Clock;
import dev.nightjar.storage.journal.Journal;
import dev.nightjar.storage.journal.Volume;
import dev.nightjar.util.Disk;
import java.io.BufferedOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Collections;
import java.util.Optional;
import java.util.concurrent.Executors;
import java.util.regex.Pattern;
import java.util.zip.CRC32;
import java.util.zip.CheckedInputStream;
import java.util.zip.Deflater;
import java.util.zip.ZipEntry;
import java.util.zip.ZipException;
import java.util.zip.ZipFile;
import java.util.zip.ZipOutputStream;
import org.jspecify.annotations.Nullable;

/** Copies a data folder's state to and from one zip file. */
public final class Backups {
    /** The name of the one file that a server keeps in the data directory beside those of the store. */
    public static final String API_KEYS_FILE = "api-keys";

    private static final Pattern DATABASE_FILE = Pattern.compile(DataFolder.DATABASE + "/[A-Za-z0-9][A-Za-z0-9.-]*");

    private Backups() {}

    /**
     * Writes everything that was acknowledged before the call to a new file, whether or not a broker is using the folder.
     *
     * @throws NightjarException if that cannot be done; then no file is left
     */
    public static void backUp(Path dataFolder, Path file) throws InterruptedException {
        if (!Files.exists(dataFolder.resolve(DataFolder.FORMAT_FILE))) {
            throw new NightjarException("there is no Nightjar data in " + dataFolder
                    + (Files.exists(dataFolder) && !Files.isReadable(dataFolder) ? " that this user may read" : ""));
        }
        Path target = file.toAbsolutePath().getParent();
        if (Files.exists(file) || target == null || !Files.isDirectory(target)) {
            throw new NightjarException(Files.exists(file) ? file + " already exists" : "there is no folder " + target);
        }
        try (Store unused = openUnlessServing(dataFolder)) {
            Path partial = Files.createTempFile(target, ".nightjar-backup", ".partial");
            partial.toFile().deleteOnExit();
            try {
                new Snapshots(DataFolder.snapshotsIn(dataFolder))
                        .request((snapshot, progress) -> zip(dataFolder, snapshot, partial, progress));
                // Creating the file fails if another backup has taken its name meanwhile.
                Disk.rename(partial, Files.createFile(file));
            } finally {
                Files.deleteIfExists(partial);
            }
        } catch (FileAlreadyExistsException e) {
            throw new NightjarException(file + " already exists", e);
        } catch (IOException e) {
            throw StoreException.of("back up to " + file, e);
        }
    }

    private static @Nullable Store openUnlessServing(Path dataFolder) {
        try {
            return new RocksStores().open(dataFolder, 0, Executors.defaultThreadFactory());
        } catch (DataFolder.InUse e) {
            return null;
        }
    }

    private static void zip(Path dataFolder, Path snapshot, Path file, Snapshots.Progress progress) throws IOException {
        Database.damageIn(snapshot).ifPresent(damage -> {
            throw DataFolder.damaged(dataFolder, damage);
        });
        try (var zip = new ZipOutputStream(new BufferedOutputStream(Files.newOutputStream(file), 1 << 20))) {
            zip.setLevel(Deflater.NO_COMPRESSION); // The tables are compressed already.
            zip.putNextEntry(new ZipEntry(DataFolder.FORMAT_FILE));
            Files.copy(dataFolder.resolve(DataFolder.FORMAT_FILE), zip);
            for (Path part : Disk.list(snapshot)) {
                zip.putNextEntry(new ZipEntry(DataFolder.DATABASE + "/" + part.getFileName()));
                Files.copy(part, zip);
                progress.made();
            }
        }
    }

    /**
     * Makes a data folder from a backup.
     *
     * @throws NightjarException if the folder already has data, or the backup is damaged or too new
     */
    public static void restore(Path file, Path dataFolder) {
        try (var zip = new ZipFile(file.toFile())) {
            ZipEntry format = zip.getEntry(DataFolder.FORMAT_FILE);
            if (format == null) {
                throw new ZipException("it names no format");
            }
            int number = DataFolder.checkFormat(zip.getInputStream(format).readNBytes(100), "the backup " + file);
            try (DataFolder folder = DataFolder.lock(dataFolder)) {
                restore(zip, number, folder);
            }
        } catch (ZipException | EOFException e) {
            throw new NightjarException(file + " is damaged or is not a Nightjar backup: " + e.getMessage(), e);
        } catch (IOException e) {
            throw StoreException.of("restore from " + file, e);
        }
    }

    private static void restore(ZipFile zip, int format, DataFolder folder) throws IOException {
        if (!folder.isNew()) {
            throw new NightjarException(
                    "the data folder " + folder.path + " already has data; move it away, or restore to another");
        }
        // While this folder exists the broker does not start, so a failed restore cannot pass for an empty store.
        Path staging = folder.restoring();
        Disk.createPrivateFolder(staging);
        empty(staging);
        try {
            for (ZipEntry entry : Collections.list(zip.entries())) {
                if (DATABASE_FILE.matcher(entry.getName()).matches()) {
                    extract(zip, entry, staging.resolve(entry.getName().substring(DataFolder.DATABASE.length() + 1)));
                }
            }
            Optional<String> damage = Database.damageIn(staging);
            if (damage.isPresent()) {
                throw new ZipException(damage.get());
            }
            folder.beginCreating(format);
            for (Path part : Disk.list(staging)) {
                Files.move(part, folder.database().resolve(part.getFileName()));
            }
            Disk.sync(folder.database());
            if (format > 1) {
                startJournal(folder);
            }
            folder.finishCreating();
        } finally {
            empty(staging);
        }
        Files.delete(staging);
        folder.makePrivate();
    }

    /** A backup has only the tables, since they hold everything. */
    private static void startJournal(DataFolder folder) throws IOException {
        try (var database = new Database(folder, 1 << 20);
                var journal =
                        new Journal(new DiskVolume(folder.journal()), Volume.PAGE_BYTES, Clock.SYSTEM, Runnable::run)) {
            journal.start(database.check(Database::markIn).replayAfter() + 1);
        }
    }

    private static void empty(Path folder) throws IOException {
        for (Path part : Disk.list(folder)) {
            Files.delete(part);
        }
    }

    private static void extract(ZipFile zip, ZipEntry entry, Path target) throws IOException {
        try (var in = new CheckedInputStream(zip.getInputStream(entry), new CRC32())) {
            Files.copy(in, target, StandardCopyOption.REPLACE_EXISTING);
            if (in.getChecksum().getValue() != entry.getCrc()) {
                throw new ZipException(entry.getName() + " has a wrong checksum");
            }
        }
        Disk.sync(target);
    }
}
