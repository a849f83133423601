package dev.nightjar.storage;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.nightjar.api.NightjarException;
import dev.nightjar.internal.store.Store;
import dev.nightjar.internal.store.StoreException;
import dev.nightjar.storage.journal.Volume;
import dev.nightjar.testing.Hello;
import dev.nightjar.testing.Packets;
import dev.nightjar.testing.Stores;
import dev.nightjar.testing.TestClient;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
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

    /** Leaves tables and a journal of synced writes, as a kill would. */
    @BeforeEach
    void fill() {
        folder = temp.resolve("running");
        try (Store store = open()) {
            write(store, 0);
        }
        try (Store store = open()) {
            write(store, 1);
            folder = Folders.copy(folder, temp.resolve("data"));
        }
    }

    private static void write(Store store, int session) {
        for (int i = 0; i < WRITES; i++) {
            byte[] value = new byte[3000];
            new Random(i).nextBytes(value);
            store.write(Stores.changes(Map.of(new byte[] {(byte) session, (byte) i}, value)), 0);
            store.sync();
        }
    }

    private Store open() {
        return new RocksStores().open(folder, 0, Executors.defaultThreadFactory());
    }

    @Test
    void aTornLastWriteIsDropped() throws IOException {
        Path segment = Folders.largest(folder, "segment-.*");
        Folders.flipByteAt(segment, (WRITES - 0.5) * Volume.PAGE_BYTES / Files.size(segment));
        try (Store store = open()) {
            assertThat(Stores.contents(store)).hasSize(2 * WRITES - 1);
        }
    }

    @Test
    void anIdleStoreWritesNothing() throws Exception {
        try (var broker = Folders.broker(folder).start();
                var client = TestClient.connect(broker.port(), Hello.durable("idle"))) {
            client.publish(Packets.retained("t", "x", 1));
            Thread.sleep(1000);
            Map<Path, Integer> before = Folders.fingerprints(folder);
            Thread.sleep(2500);
            assertThat(Folders.fingerprints(folder)).isEqualTo(before);
        }
    }

    @ParameterizedTest
    @CsvSource({
        "flip, segment-.*, acknowledged are missing",
        "delete, segment-.*, acknowledged are missing",
        "delete, manifest, acknowledged are missing",
        "flip, .*\\.sst, checksum mismatch",
        "delete, .*\\.sst, is damaged",
        "flip, MANIFEST.*, is damaged",
        "delete, CURRENT, is damaged",
        "delete, format, is missing",
        "flip, format, does not name a format",
        "newer, format, needs a newer Nightjar"
    })
    void otherDamageStopsTheStartAndChangesNothing(String how, String name, String words) throws IOException {
        Path file = Folders.largest(folder, name);
        switch (how) {
            case "flip" -> Folders.flipByteAt(file, 0.5);
            case "delete" -> Files.delete(file);
            default -> Files.writeString(file, "nightjar data format " + (DataFolder.FORMAT + 1) + "\n");
        }
        Map<Path, Integer> before = Folders.fingerprints(folder);

        assertThatThrownBy(this::open)
                .isInstanceOf(NightjarException.class)
                .hasMessageContainingAll(folder.toString(), words);

        assertThat(Folders.fingerprints(folder)).isEqualTo(before);
    }

    @Test
    void anOperatorCanAcceptTheLoss() throws IOException {
        Folders.flipByteAt(Folders.largest(folder, "segment-.*"), 0.5);
        Path consent = Files.createFile(folder.resolve("accept-loss"));
        try (Store store = open()) {
            assertThat(Stores.contents(store)).hasSize(WRITES + 32);
        }
        assertThat(consent).doesNotExist();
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
        assertThat(permissions(temp.resolve("running"))).isEqualTo("rwx------");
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
        assertThat(temp.toFile().list()).containsExactlyInAnyOrder("running", "data");
    }
}
