package dev.nightjar.storage.internal;

import dev.nightjar.api.NightjarException;
import dev.nightjar.internal.store.Store;
import dev.nightjar.internal.store.StoreException;
import dev.nightjar.internal.time.Clock;
import dev.nightjar.storage.internal.journal.Journal;
import dev.nightjar.storage.internal.journal.Volume;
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

/** Writes and restores the zip file of a backup: the format file and a copy of RocksDB's tables. */
public final class BackupArchive {

    private static final Pattern DATABASE_FILE = Pattern.compile(DataDirectory.DATABASE + "/[A-Za-z0-9][A-Za-z0-9.-]*");

    private BackupArchive() {}

    public static void backUp(Path dataDirectory, Path file) throws InterruptedException {
        if (!Files.exists(dataDirectory.resolve(DataDirectory.FORMAT_FILE))) {
            throw new NightjarException("there is no Nightjar data in " + dataDirectory
                    + (Files.exists(dataDirectory) && !Files.isReadable(dataDirectory)
                            ? " that this user may read"
                            : ""));
        }
        Path target = file.toAbsolutePath().getParent();
        if (Files.exists(file) || target == null || !Files.isDirectory(target)) {
            throw new NightjarException(
                    Files.exists(file) ? file + " already exists" : "there is no directory " + target);
        }
        try (var _ = openUnlessServing(dataDirectory)) {
            Path partial = Files.createTempFile(target, ".nightjar-backup", ".partial");
            partial.toFile().deleteOnExit();
            try {
                new BackupRequests(DataDirectory.backupRequestsIn(dataDirectory))
                        .request((copy, progress) -> zip(dataDirectory, copy, partial, progress));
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

    private static @Nullable Store openUnlessServing(Path dataDirectory) {
        try {
            return new RocksStores().open(dataDirectory, 0, Executors.defaultThreadFactory());
        } catch (DataDirectory.InUse e) {
            return null;
        }
    }

    private static void zip(Path dataDirectory, Path copy, Path file, BackupRequests.Progress progress)
            throws IOException {
        Database.damageIn(copy).ifPresent(damage -> {
            throw DataDirectory.damaged(dataDirectory, damage);
        });
        try (var zip = new ZipOutputStream(new BufferedOutputStream(Files.newOutputStream(file), 1 << 20))) {
            zip.setLevel(Deflater.NO_COMPRESSION); // The tables are compressed already.
            zip.putNextEntry(new ZipEntry(DataDirectory.FORMAT_FILE));
            Files.copy(dataDirectory.resolve(DataDirectory.FORMAT_FILE), zip);
            for (Path part : Disk.list(copy)) {
                zip.putNextEntry(new ZipEntry(DataDirectory.DATABASE + "/" + part.getFileName()));
                Files.copy(part, zip);
                progress.made();
            }
        }
    }

    public static void restore(Path file, Path dataDirectory) {
        try (var zip = new ZipFile(file.toFile())) {
            ZipEntry format = zip.getEntry(DataDirectory.FORMAT_FILE);
            if (format == null) {
                throw new ZipException("it names no format");
            }
            int number = DataDirectory.checkFormat(zip.getInputStream(format).readNBytes(100), "the backup " + file);
            try (DataDirectory directory = DataDirectory.lock(dataDirectory)) {
                restore(zip, number, directory);
            }
        } catch (ZipException | EOFException e) {
            throw new NightjarException(file + " is damaged or is not a Nightjar backup: " + e.getMessage(), e);
        } catch (IOException e) {
            throw StoreException.of("restore from " + file, e);
        }
    }

    private static void restore(ZipFile zip, int format, DataDirectory directory) throws IOException {
        if (!directory.isNew()) {
            throw new NightjarException(
                    "the data directory " + directory.path + " already has data; move it away, or restore to another");
        }
        // While this directory exists the broker does not start, so a failed restore cannot pass for an empty store.
        Path staging = directory.restoring();
        Disk.createPrivateDirectory(staging);
        empty(staging);
        try {
            for (ZipEntry entry : Collections.list(zip.entries())) {
                if (DATABASE_FILE.matcher(entry.getName()).matches()) {
                    extract(
                            zip,
                            entry,
                            staging.resolve(entry.getName().substring(DataDirectory.DATABASE.length() + 1)));
                }
            }
            Optional<String> damage = Database.damageIn(staging);
            if (damage.isPresent()) {
                throw new ZipException(damage.get());
            }
            directory.beginCreating(format);
            for (Path part : Disk.list(staging)) {
                Files.move(part, directory.database().resolve(part.getFileName()));
            }
            Disk.sync(directory.database());
            if (format > 1) {
                startJournal(directory);
            }
            directory.finishCreating();
        } finally {
            empty(staging);
        }
        Files.delete(staging);
        directory.makePrivate();
    }

    /** A backup has no journal, since its tables hold everything. */
    private static void startJournal(DataDirectory directory) throws IOException {
        try (var database = new Database(directory, 1 << 20);
                var journal = new Journal(
                        new DiskVolume(directory.journal()), Volume.PAGE_BYTES, Clock.SYSTEM, Runnable::run)) {
            journal.start(database.check(Database::markIn).replayAfter() + 1);
        }
    }

    private static void empty(Path directory) throws IOException {
        for (Path part : Disk.list(directory)) {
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
