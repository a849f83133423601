package dev.nightjar.storage.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.nightjar.api.NightjarException;
import dev.nightjar.internal.store.Store;
import dev.nightjar.internal.store.StoreException;
import dev.nightjar.storage.Backups;
import dev.nightjar.storage.internal.journal.Volume;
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

class DataDirectoryTest {
    private static final int WRITES = 50;

    @TempDir
    Path temp;

    private Path directory;

    /** Leaves tables and a journal of synced writes, as a kill would. */
    @BeforeEach
    void fill() {
        directory = temp.resolve("running");
        try (Store store = open()) {
            write(store, 0);
        }
        try (Store store = open()) {
            write(store, 1);
            directory = Directories.copy(directory, temp.resolve("data"));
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
        return new RocksStores().open(directory, 0, Executors.defaultThreadFactory());
    }

    @Test
    void aTornLastWriteIsDropped() throws IOException {
        Path segment = Directories.largest(directory, "segment-.*");
        Directories.flipByteAt(segment, (WRITES - 0.5) * Volume.PAGE_BYTES / Files.size(segment));
        try (Store store = open()) {
            assertThat(Stores.contents(store)).hasSize(2 * WRITES - 1);
        }
    }

    @Test
    void anIdleStoreWritesNothing() throws Exception {
        try (var broker = Directories.broker(directory).start();
                var client = TestClient.connect(broker.port(), Hello.durable("idle"))) {
            client.publish(Packets.retained("t", "x", 1));
            Thread.sleep(1000);
            Map<Path, Integer> before = Directories.fingerprints(directory);
            Thread.sleep(2500);
            assertThat(Directories.fingerprints(directory)).isEqualTo(before);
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
        Path file = Directories.largest(directory, name);
        switch (how) {
            case "flip" -> Directories.flipByteAt(file, 0.5);
            case "delete" -> Files.delete(file);
            default -> Files.writeString(file, "nightjar data format " + (DataDirectory.FORMAT + 1) + "\n");
        }
        Map<Path, Integer> before = Directories.fingerprints(directory);

        assertThatThrownBy(this::open)
                .isInstanceOf(NightjarException.class)
                .hasMessageContainingAll(directory.toString(), words);

        assertThat(Directories.fingerprints(directory)).isEqualTo(before);
    }

    @Test
    void anOperatorCanAcceptTheLoss() throws IOException {
        Directories.flipByteAt(Directories.largest(directory, "segment-.*"), 0.5);
        Path consent = Files.createFile(directory.resolve("accept-loss"));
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
    void theDirectoryIsPrivateUnlessItHoldsOtherFiles() throws IOException {
        assertThat(permissions(temp.resolve("running"))).isEqualTo("rwx------");
        Files.setPosixFilePermissions(directory, PosixFilePermissions.fromString("rwxr-xr-x"));
        Path foreign = Files.createFile(directory.resolve("notes.txt"));
        open().close();
        assertThat(List.of(permissions(directory), permissions(directory.resolve("store"))))
                .containsExactly("rwxr-xr-x", "rwx------");
        Files.delete(foreign);
        open().close();
        assertThat(permissions(directory)).isEqualTo("rwx------");
    }

    private static String permissions(Path path) throws IOException {
        return PosixFilePermissions.toString(Files.getPosixFilePermissions(path));
    }

    @Test
    void aFirstStartThatWasInterruptedBeginsAgain() throws IOException {
        Files.move(directory.resolve("format"), directory.resolve("format.new"));
        try (Store store = open()) {
            assertThat(Stores.contents(store)).isEmpty();
        }
    }

    @Test
    void aBackupRestoresOnlyWholeAndOnlyWhereThereIsNoData() throws Exception {
        Path backup = temp.resolve("backup.zip");
        Backups.backUp(directory, backup);
        assertThat(permissions(backup)).isEqualTo("rw-------");
        assertThatThrownBy(() -> Backups.backUp(directory, backup)).hasMessageContaining("already exists");
        assertThatThrownBy(() -> Backups.restore(backup, directory)).hasMessageContaining("already has data");

        directory = temp.resolve("restored");
        Path damaged = Files.copy(backup, temp.resolve("damaged.zip"));
        Directories.flipByteAt(damaged, 0.3);
        assertThatThrownBy(() -> Backups.restore(damaged, directory)).hasMessageContaining("is damaged");
        assertThatThrownBy(this::open).hasMessageContaining("did not finish");

        Files.writeString(directory.resolve("restoring/999999.log"), "left by a restore that was killed");
        Backups.restore(backup, directory);
        assertThat(directory.resolve("store/999999.log")).doesNotExist();
        try (Store store = open()) {
            assertThat(Stores.contents(store)).hasSize(2 * WRITES);
        }
    }

    @Test
    void ofTwoBackupsToOneFileOnlyOneSucceeds() throws Exception {
        Callable<String> backUp = () -> {
            try {
                Backups.backUp(directory, temp.resolve("backup.zip"));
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
        Path whole = directory;
        for (int cut = 1; cut < 160; cut += 7) {
            directory = Directories.copy(whole, temp.resolve("cut" + cut));
            Path manifest = Directories.largest(directory, "MANIFEST.*");
            Files.write(manifest, Arrays.copyOf(Files.readAllBytes(manifest), (int) Files.size(manifest) - cut));
            Map<Path, Integer> before = Directories.fingerprints(directory);
            try (Store store = open()) {
                assertThat(Stores.contents(store)).hasSize(2 * WRITES);
            } catch (StoreException e) {
                assertThat(Directories.fingerprints(directory)).isEqualTo(before);
            }
        }
    }

    @Test
    void aDamagedServingStoreGivesNoBackup() throws IOException {
        try (Store serving = open()) {
            Directories.flipByteAt(Directories.largest(directory, ".*\\.sst"), 0.5);
            assertThatThrownBy(() -> Backups.backUp(directory, temp.resolve("backup.zip")))
                    .hasMessageContaining("checksum mismatch");
        }
        assertThat(temp.toFile().list()).containsExactlyInAnyOrder("running", "data");
    }
}
