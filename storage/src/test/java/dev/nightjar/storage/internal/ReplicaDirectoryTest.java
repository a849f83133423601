package dev.nightjar.storage.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.nightjar.internal.store.MemoryStore;
import dev.nightjar.internal.store.Store;
import dev.nightjar.testing.Stores;
import dev.nightjar.util.Disk;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ReplicaDirectoryTest {
    @TempDir
    Path directory;

    private final Random random = new Random(1);
    private final MemoryStore model = new MemoryStore(Long.MAX_VALUE);

    private void write(Store store) {
        var changes = new TreeMap<byte[], byte[]>(Store.KEY_ORDER);
        for (int i = 0; i < 20; i++) {
            byte[] value = new byte[random.nextInt(2000)];
            random.nextBytes(value);
            changes.put(new byte[] {1, (byte) random.nextInt(256)}, random.nextInt(3) == 0 ? null : value);
        }
        store.write(Stores.changes(changes), 0);
        model.write(Stores.changes(changes), 0);
    }

    /** The small limit makes the cache write itself back all the time, in a race with the copies. */
    private void assertCopiesHoldTheirMoments(Path copies) {
        try (var replica = new ReplicaDirectory(directory.resolve("node"), 4 << 20, Executors.defaultThreadFactory())) {
            var expected = new ArrayList<Map<String, String>>();
            var copying = new ArrayList<CompletableFuture<Void>>();
            for (int copy = 0; copy < 10; copy++) {
                IntStream.range(0, 30).forEach(_ -> write(replica.store()));
                copying.add(replica.beginCopyTo(copies.resolve("copy" + copy)));
                expected.add(Stores.contents(model));
            }
            write(replica.store());
            copying.forEach(CompletableFuture::join);
            assertThat(Stores.contents(replica.store())).isEqualTo(Stores.contents(model));
            for (int copy = 0; copy < expected.size(); copy++) {
                replica.resetTo(copies.resolve("copy" + copy));
                assertThat(Stores.contents(replica.store())).isEqualTo(expected.get(copy));
            }
        }
    }

    @Test
    void aCopyHoldsWhatWasWrittenBeforeItBeganAndNothingLater() {
        assertCopiesHoldTheirMoments(directory);
    }

    /** No hard link can cross file systems. */
    @Test
    void copiesNeedNoHardLinks() throws IOException {
        assumeTrue(Files.isWritable(Path.of("/dev/shm")));
        Path elsewhere = Files.createTempDirectory(Path.of("/dev/shm"), "nightjar");
        try {
            assertCopiesHoldTheirMoments(elsewhere);
        } finally {
            Disk.deleteTree(elsewhere);
        }
    }
}
