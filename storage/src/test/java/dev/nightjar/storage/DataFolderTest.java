package dev.nightjar.storage;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.nightjar.api.NightjarException;
import dev.nightjar.store.Store;
import dev.nightjar.store.StoreException;
import dev.nightjar.testing.Stores;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DataFolderTest {
    private static final int WRITES = 50;

    @TempDir
    Path temp;

    private Path folder;

    /** Leaves one table and a log of synced writes, as a kill would. */
    @BeforeEach
    void fill() {
        folder = temp.resolve("data");
        for (int session = 0; session < 2; session++) {
            try (Store store = open()) {
                for (int i = 0; i < WRITES; i++) {
                    byte[] value = new byte[500];
                    new Random(i).nextBytes(value);
                    var changes = new TreeMap<byte[], byte[]>(Store.KEY_ORDER);
                    changes.put(new byte[] {(byte) session, (byte) i}, value);
                    store.write(changes, 0);
                    store.sync();
                }
            }
        }
    }

    private Store open() {
        return new RocksStores().open(folder, 0, Executors.defaultThreadFactory());
    }

    @ParameterizedTest
    @CsvSource({"cut, 99", "garbled, 99", "followed by noise, 100"})
    void aTornLastWriteIsDropped(String how, int left) throws IOException {
        Path log = Folders.largest(folder, ".*\\.log");
        switch (how) {
            case "cut" -> Files.write(log, Arrays.copyOf(Files.readAllBytes(log), (int) Files.size(log) - 200));
            case "garbled" -> Folders.flipByteAt(log, 0.999);
            default -> Files.writeString(log, "half of another write", StandardOpenOption.APPEND);
        }
        try (Store store = open()) {
            assertThat(Stores.contents(store)).hasSize(left);
        }
    }

    @ParameterizedTest
    @CsvSource({
        "flip, .*\\.log, acknowledged are missing",
        "delete, .*\\.log, acknowledged are missing",
        "flip, .*\\.sst, checksum mismatch",
        "delete, .*\\.sst, is damaged",
        "flip, MANIFEST.*, is damaged",
        "delete, CURRENT, is damaged",
        "delete, format, is missing",
        "flip, format, does not name a format",
        "flip, synced, is not valid",
        "newer, format, needs a newer Nightjar"
    })
    void otherDamageStopsTheStartAndChangesNothing(String how, String name, String words) throws IOException {
        Path file = Folders.largest(folder, name);
        switch (how) {
            case "flip" -> Folders.flipByteAt(file, 0.5);
            case "delete" -> Files.delete(file);
            default -> Files.writeString(file, "nightjar data format 2\n");
        }
        Map<Path, Integer> before = Folders.fingerprints(folder);

        assertThatThrownBy(this::open)
                .isInstanceOf(NightjarException.class)
                .hasMessageContainingAll(folder.toString(), words);

        assertThat(Folders.fingerprints(folder)).isEqualTo(before);
    }

    @Test
    void anOperatorCanAcceptTheLoss() throws IOException {
        Folders.flipByteAt(Folders.largest(folder, ".*\\.log"), 0.5);
        Files.delete(folder.resolve("synced"));
        try (Store store = open()) {
            assertThat(Stores.contents(store)).hasSizeBetween(70, 80);
        }
    }

    @Test
    void aSecondBrokerIsRefusedUntilTheFirstCloses() {
        try (Store first = open()) {
            assertThatThrownBy(this::open).hasMessageContaining("in use by another broker");
        }
        try (Store second = open()) {
            assertThat(Stores.contents(second)).hasSize(2 * WRITES);
        }
    }

    @Test
    void theFolderIsPrivateUnlessItHoldsOtherFiles() throws IOException {
        assertThat(permissions(folder)).isEqualTo("rwx------");
        Files.setPosixFilePermissions(folder, PosixFilePermissions.fromString("rwxr-xr-x"));
        Path foreign = Files.createFile(folder.resolve("notes.txt"));
        open().close();
        assertThat(List.of(permissions(folder), permissions(folder.resolve("store"))))
                .containsExactly("rwxr-xr-x", "rwx------");
        Files.delete(foreign);
        open().close();
        assertThat(permissions(folder)).isEqualTo("rwx------");
    }

    private static String permissions(Path path) throws IOException {
        return PosixFilePermissions.toString(Files.getPosixFilePermissions(path));
    }

    @Test
    void aFirstStartThatWasInterruptedBeginsAgain() throws IOException {
        Files.move(folder.resolve("format"), folder.resolve("format.new"));
        try (Store store = open()) {
            assertThat(Stores.contents(store)).isEmpty();
        }
    }

    @Test
    void aBackupRestoresOnlyWholeAndOnlyWhereThereIsNoData() throws Exception {
        Path backup = temp.resolve("backup.zip");
        Backups.backUp(folder, backup);
        assertThat(permissions(backup)).isEqualTo("rw-------");
        assertThatThrownBy(() -> Backups.backUp(folder, backup)).hasMessageContaining("already exists");
        assertThatThrownBy(() -> Backups.restore(backup, folder)).hasMessageContaining("already has data");

        folder = temp.resolve("restored");
        Path damaged = Files.copy(backup, temp.resolve("damaged.zip"));
        Folders.flipByteAt(damaged, 0.3);
        assertThatThrownBy(() -> Backups.restore(damaged, folder)).hasMessageContaining("is damaged");
        assertThatThrownBy(this::open).hasMessageContaining("did not finish");

        Files.writeString(folder.resolve("restoring/999999.log"), "left by a restore that was killed");
        Backups.restore(backup, folder);
        assertThat(folder.resolve("store/999999.log")).doesNotExist();
        try (Store store = open()) {
            assertThat(Stores.contents(store)).hasSize(2 * WRITES);
        }
    }

    @Test
    void ofTwoBackupsToOneFileOnlyOneSucceeds() throws Exception {
        Callable<String> backUp = () -> {
            try {
                Backups.backUp(folder, temp.resolve("backup.zip"));
                return "done";
            } catch (NightjarException e) {
                return e.getMessage();
            }
        };
        try (Store serving = open()) {
            var other = new FutureTask<>(backUp);
            new Thread(other).start();
            assertThat(List.of(backUp.call(), other.get()))
                    .containsExactlyInAnyOrder("done", temp.resolve("backup.zip") + " already exists");
        }
    }

    @Test
    void noCutOfTheManifestLosesAnythingSilently() throws IOException {
        Path whole = folder;
        for (int cut = 1; cut < 160; cut += 7) {
            folder = Folders.copy(whole, temp.resolve("cut" + cut));
            Path manifest = Folders.largest(folder, "MANIFEST.*");
            Files.write(manifest, Arrays.copyOf(Files.readAllBytes(manifest), (int) Files.size(manifest) - cut));
            Map<Path, Integer> before = Folders.fingerprints(folder);
            try (Store store = open()) {
                assertThat(Stores.contents(store)).hasSize(2 * WRITES);
            } catch (StoreException e) {
                assertThat(Folders.fingerprints(folder)).isEqualTo(before);
            }
        }
    }

    @Test
    void aDamagedServingStoreGivesNoBackup() throws IOException {
        try (Store serving = open()) {
            Folders.flipByteAt(Folders.largest(folder, ".*\\.sst"), 0.5);
            assertThatThrownBy(() -> Backups.backUp(folder, temp.resolve("backup.zip")))
                    .hasMessageContaining("checksum mismatch");
        }
        assertThat(temp.toFile().list()).containsExactly("data");
    }
}
