package dev.nightjar.storage.internal;

import static org.assertj.core.api.Assertions.assertThat;

import dev.nightjar.internal.store.Changes;
import dev.nightjar.internal.store.MemoryStore;
import dev.nightjar.internal.store.Store;
import dev.nightjar.internal.time.Clock;
import dev.nightjar.storage.internal.journal.Journal;
import dev.nightjar.storage.internal.journal.Volume;
import dev.nightjar.testing.Rig;
import dev.nightjar.testing.Stores;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.Executors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Cuts the power after every write of the journal, of checkpoints, of recovery and of the upgrade from format 1. */
class PowerCutTest {
    private static final WritePath.Limits LIMITS = new WritePath.Limits(24 << 10, 128 << 10);

    /** The contents after each write that has begun, of which the first so many are synced. */
    private final List<Map<String, String>> states = new ArrayList<>(List.of(Map.of()));

    private int synced;
    private int cuts;

    private final ArrayDeque<Runnable> background = new ArrayDeque<>();

    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3, 4})
    void whatWasSyncedSurvivesAndEveryWriteIsWholeOrAbsent(long seed) throws IOException {
        var random = new Random(seed);
        var disk = new SimulatedDisk();
        var tables = new SimulatedTables();
        WritePath path = pathOn(disk, tables);
        path.recover(() -> WritePath.Replay.NOTHING);
        cutAfterEveryStep(disk, tables, random, true);
        var model = new MemoryStore(Long.MAX_VALUE);
        for (int step = 0; step < 400; step++) {
            int choice = random.nextInt(100);
            if (choice < 60) {
                path.write(randomChanges(model, random), 0);
            } else if (choice < 85) {
                path.sync();
                synced = states.size() - 1;
            } else if (choice < 98) {
                Optional.ofNullable(background.poll()).ifPresent(Runnable::run);
            } else if (choice < 99) {
                path.shrink();
            } else {
                background.clear();
                tables.flush(); // Whatever RocksDB shows once it is opened again is on disk.
                path = recover(pathOn(disk, tables), disk, tables); // A kill leaves unsynced writes with the kernel.
            }
            assertThat(contents(path)).isEqualTo(states.get(states.size() - 1));
        }
        assertThat(tables.rowsWritten).isPositive();
        assertThat(cuts).isGreaterThan(500);
    }

    private Changes randomChanges(MemoryStore model, Random random) {
        var values = new TreeMap<byte[], byte[]>(Store.KEY_ORDER);
        for (int count = random.nextInt(4); count >= 0; count--) {
            byte[] value = new byte[random.nextInt(random.nextInt(40) == 0 ? 30_000 : 600)];
            random.nextBytes(value);
            values.put(
                    new byte[] {1, (byte) random.nextInt(random.nextBoolean() ? 4 : 40)},
                    random.nextInt(3) == 0 ? null : value);
        }
        var changes = new Changes();
        values.forEach((key, value) -> changes.put(key, value, value != null && model.get(key) == null));
        model.write(Stores.changes(values), 0);
        states.add(Stores.contents(model));
        return changes;
    }

    private void cutAfterEveryStep(SimulatedDisk disk, SimulatedTables tables, Random random, boolean alsoInRecovery) {
        disk.afterStep = () -> {
            cuts++;
            SimulatedDisk diskLeft = disk.afterPowerCut(random);
            SimulatedTables tablesLeft = tables.afterPowerCut(random);
            if (alsoInRecovery && random.nextInt(20) == 0) {
                cutAfterEveryStep(diskLeft, tablesLeft, random, false);
            }
            Map<String, String> found = contents(recover(pathOn(diskLeft, tablesLeft), diskLeft, tablesLeft));
            assertThat(states.lastIndexOf(found))
                    .as("the last write that survived cut %d", cuts)
                    .isGreaterThanOrEqualTo(synced);
        };
        tables.afterStep = disk.afterStep;
    }

    private WritePath pathOn(SimulatedDisk disk, SimulatedTables tables) {
        Clock clock = new Rig().settings().clock();
        return new WritePath(
                tables,
                new Journal(disk, LIMITS.journalBytes() / 8, clock, Runnable::run),
                LIMITS,
                clock,
                background::add,
                () -> {});
    }

    private static WritePath recover(WritePath path, SimulatedDisk disk, SimulatedTables tables) {
        try {
            path.recover(() -> Recovery.plan(disk, CheckpointMark.of(tables), false));
            return path;
        } catch (IOException e) {
            throw new AssertionError("a power cut was taken for damage", e);
        }
    }

    private static Map<String, String> contents(WritePath path) {
        return Stores.contents(path.cache()::scan);
    }

    @Test
    void anUpgradeFromFormat1BeginsAgainAfterACut(@TempDir Path temp) throws IOException {
        Path fixture = Path.of("src/test/data/format-1");
        Path directory = Directories.copy(fixture, temp.resolve("data"));
        var random = new Random(1);
        var disk = new SimulatedDisk();
        var images = new LinkedHashMap<Path, SimulatedDisk>();
        disk.afterStep = () -> {
            for (int i = 0; i < 3; i++) {
                images.put(
                        Directories.copy(directory, temp.resolve("cut" + images.size())), disk.afterPowerCut(random));
            }
        };
        Map<String, String> whole;
        try (Store store = open(directory, disk)) {
            whole = Stores.contents(store);
            disk.afterStep.run();
            disk.afterStep = () -> {};
        }
        assertThat(whole).hasSizeGreaterThan(10);
        assertThat(images).hasSizeGreaterThan(20);
        images.forEach((left, journal) -> {
            try (Store store = open(left, journal)) {
                assertThat(Stores.contents(store)).isEqualTo(whole);
            }
            assertThat(left.resolve("format")).content().contains("format " + DataDirectory.FORMAT);
        });
    }

    private static Store open(Path directory, Volume journal) {
        return RocksStore.open(DataDirectory.lock(directory), journal, 0, Executors.defaultThreadFactory());
    }
}
