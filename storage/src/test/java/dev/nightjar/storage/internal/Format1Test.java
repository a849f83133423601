package dev.nightjar.storage.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.nightjar.internal.store.Store;
import dev.nightjar.testing.Stores;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.HexFormat;
import java.util.Map;
import java.util.concurrent.Executors;
import java.util.zip.CRC32C;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.rocksdb.RocksDB;

class Format1Test {
    private static final int BLOCK_BYTES = 32 << 10;

    @TempDir
    Path temp;

    private Path copyOfFixture(String name) {
        return Directories.copy(Path.of("src/test/data/format-1"), temp.resolve(name));
    }

    private static Map<String, String> contents(Path directory) {
        try (Store store = new RocksStores().open(directory, 0, Executors.defaultThreadFactory())) {
            return Stores.contents(store);
        }
    }

    /** Format 1 reused its logs, so old payloads can follow the last record. */
    @Test
    void aPayloadThatLooksLikeALogRecordIsNotReplayed() throws Exception {
        Map<String, String> whole = contents(copyOfFixture("clean"));
        Path directory = copyOfFixture("forged");
        Path log = Directories.largest(directory, ".*\\.log");
        assertThat(Files.size(log)).isLessThan(BLOCK_BYTES / 2);
        long sequence;
        try (RocksDB rocks = RocksDB.openReadOnly(directory.resolve("store").toString())) {
            sequence = rocks.getLatestSequenceNumber() + 1;
        }
        byte[] key = HexFormat.of().parseHex(whole.keySet().iterator().next());
        Files.write(log, unnumberedRecordThatDeletes(key, sequence), StandardOpenOption.APPEND);
        try (RocksDB rocks = RocksDB.openReadOnly(directory.resolve("store").toString())) {
            assertThat(rocks.get(key)).as("what RocksDB alone makes of it").isNull();
        }
        assertThat(contents(directory)).isEqualTo(whole);
    }

    private static byte[] unnumberedRecordThatDeletes(byte[] key, long sequence) {
        ByteBuffer record = ByteBuffer.allocate(21 + key.length).order(ByteOrder.LITTLE_ENDIAN);
        record.putInt(0).putShort((short) (14 + key.length)).put((byte) 1);
        record.putLong(sequence).putInt(1).put((byte) 0).put((byte) key.length).put(key);
        var checksum = new CRC32C();
        checksum.update(record.array(), 6, record.capacity() - 6);
        return record.putInt(0, Integer.rotateRight((int) checksum.getValue(), 15) + 0xA282_EAD8)
                .array();
    }

    @Test
    void aDamagedLogStopsTheUpgradeUntilTheOperatorAgrees() throws IOException {
        Path directory = copyOfFixture("damaged");
        Directories.flipByteAt(Directories.largest(directory, ".*\\.log"), 0.5);
        Map<Path, Integer> before = Directories.fingerprints(directory);
        assertThatThrownBy(() -> contents(directory)).hasMessageContaining("acknowledged are missing");
        assertThat(Directories.fingerprints(directory)).containsAllEntriesOf(before);
        Files.delete(directory.resolve("synced"));
        assertThat(contents(directory)).isNotEmpty();
    }
}
