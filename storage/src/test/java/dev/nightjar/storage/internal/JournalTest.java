package dev.nightjar.storage.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.nightjar.internal.time.Clock;
import dev.nightjar.storage.internal.journal.Journal;
import dev.nightjar.storage.internal.journal.JournalReader;
import dev.nightjar.storage.internal.journal.Volume;
import dev.nightjar.testing.Rig;
import dev.nightjar.testing.Stores;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class JournalTest {
    private static final int SEGMENT_BYTES = 64 << 10;
    private static final byte[] KEY = {1};
    private static final String FIRST = "segment-1";

    private final SimulatedDisk disk = new SimulatedDisk();
    private final Rig rig = new Rig();
    private Journal journal = new Journal(disk, SEGMENT_BYTES, rig.settings().clock(), Runnable::run);

    @BeforeEach
    void start() throws IOException {
        journal.start(1);
    }

    private void appendAndSync(byte[] value) throws IOException {
        journal.append(Stores.changes(Collections.singletonMap(KEY, value)), 0);
        journal.sync();
    }

    private JournalReader.Extent extentAfter(long checkpoint) throws IOException {
        return new JournalReader(disk, checkpoint).verify();
    }

    private List<Integer> valueLengthsAfter(long checkpoint) throws IOException {
        var lengths = new ArrayList<Integer>();
        new JournalReader(disk, checkpoint)
                .replay(extentAfter(checkpoint).lastSequence(), 0, (sequence, changes, garbage) -> {
                    byte[] value = changes.find(KEY).value();
                    lengths.add(value == null ? -1 : value.length);
                });
        return lengths;
    }

    private void flip(String name, int at) {
        byte[] bytes = disk.get(name);
        bytes[at] ^= 1;
        disk.put(name, bytes);
    }

    @Test
    void recordsOfAnySizeComeBackInOrderFromTheCheckpointOn() throws IOException {
        List<Integer> lengths = List.of(5, 0, 4096, 3 << 20, -1, 70_000, 1);
        for (int length : lengths) {
            appendAndSync(length < 0 ? null : new byte[length]);
        }
        for (int checkpoint = 0; checkpoint <= lengths.size(); checkpoint++) {
            assertThat(valueLengthsAfter(checkpoint)).isEqualTo(lengths.subList(checkpoint, lengths.size()));
        }
    }

    @Test
    void aBrokenLastRecordIsTornAndAnEarlierOneIsDamage() throws IOException {
        for (int i = 0; i < 3; i++) {
            appendAndSync(new byte[1000]);
        }
        flip(FIRST, 2 * Volume.PAGE_BYTES + 500);
        assertThat(extentAfter(0)).isEqualTo(new JournalReader.Extent(2, null, true));
        flip(FIRST, 500);
        assertThat(extentAfter(0).damage()).contains("record 1", FIRST);
    }

    @Test
    void aLaterWriteThatSurvivesAnUnsyncedOneIsNoDamage() throws IOException {
        appendAndSync(new byte[10]);
        for (int i = 0; i < 3; i++) {
            journal.append(Stores.changes(Map.of(KEY, new byte[5000])), 0);
        }
        flip(FIRST, Volume.PAGE_BYTES + 500);
        assertThat(extentAfter(0)).isEqualTo(new JournalReader.Extent(1, null, true));
    }

    @Test
    void eitherCopyOfTheManifestIsEnough() throws IOException {
        appendAndSync(new byte[7]);
        flip("manifest", 10);
        assertThat(valueLengthsAfter(0)).containsExactly(7);
        flip("manifest", 2 * Volume.PAGE_BYTES + 10);
        assertThat(extentAfter(0).damage()).contains("manifest");
    }

    @Test
    void releasedSegmentsAreReusedAndTheirOldRecordsStayDead() throws IOException {
        for (int sequence = 1; sequence <= 500; sequence++) {
            appendAndSync(new byte[sequence]);
            journal.release(sequence - 1);
            assertThat(valueLengthsAfter(sequence - 1)).containsExactly(sequence);
        }
        assertThat(journal.fileBytes()).isEqualTo(2 * SEGMENT_BYTES);
    }

    /** The forger knows the format, the next record's number and its place. It has another journal's true record. */
    @Test
    void aPayloadCannotPassForARecord() throws IOException {
        appendAndSync(new byte[1]);
        appendAndSync(null);
        byte[] forged = Arrays.copyOfRange(disk.get(FIRST), Volume.PAGE_BYTES, 2 * Volume.PAGE_BYTES);
        journal.start(1);
        appendAndSync(new byte[1]);
        String name = disk.sizes().keySet().stream()
                .filter(file -> file.startsWith("segment"))
                .findAny()
                .orElseThrow();
        byte[] reused = disk.get(name);
        System.arraycopy(forged, 0, reused, Volume.PAGE_BYTES, forged.length);
        disk.put(name, reused);
        assertThat(extentAfter(0)).isEqualTo(new JournalReader.Extent(1, null, false));
    }

    @Test
    void segmentsStartSmallAndGrowOnlyUnderLoad() throws IOException {
        journal = new Journal(disk, 4 << 20, rig.settings().clock(), Runnable::run);
        journal.start(1);
        assertThat(journal.fileBytes()).isEqualTo(256 << 10);
        for (int i = 0; i < 20; i++) {
            rig.passSeconds(1);
            appendAndSync(new byte[50_000]);
        }
        assertThat(Collections.max(disk.sizes().values())).isEqualTo(256 << 10);
        for (int i = 0; i < 20; i++) {
            appendAndSync(new byte[500_000]);
        }
        assertThat(Collections.max(disk.sizes().values())).isEqualTo(4 << 20);
    }

    @Test
    void afterAFailedSyncNoLaterOneSeemsToSucceed() throws IOException {
        journal.append(Stores.changes(Map.of(KEY, KEY)), 0);
        disk.afterStep = () -> {
            throw new UncheckedIOException(new IOException("the disk failed"));
        };
        assertThatThrownBy(journal::sync).hasMessageContaining("the disk failed");
        disk.afterStep = () -> {};
        assertThatThrownBy(journal::sync).hasMessageContaining("an earlier write");
    }

    @Test
    void largeRecordsReachARealDiskInOrderFromTheBackground(@TempDir Path directory) throws IOException {
        var volume = new DiskVolume(directory);
        var random = new Random(1);
        var expected = new ArrayList<Integer>();
        ExecutorService background = Executors.newSingleThreadExecutor();
        try (var pipelined = new Journal(volume, 16 << 20, Clock.SYSTEM, background)) {
            pipelined.start(1);
            CompletableFuture<Void> synced = null;
            for (int i = 0; i < 100; i++) {
                byte[] value = new byte[random.nextInt(random.nextInt(4) == 0 ? 5 << 20 : 5000)];
                random.nextBytes(value);
                expected.add(Arrays.hashCode(value));
                pipelined.append(Stores.changes(Map.of(KEY, value)), 0);
                synced = i % 3 == 0 ? pipelined.beginSync() : synced;
            }
            synced.join();
            var found = new ArrayList<Integer>();
            var reader = new JournalReader(volume, 0);
            reader.replay(
                    reader.verify().lastSequence(),
                    0,
                    (sequence, changes, garbage) ->
                            found.add(Arrays.hashCode(changes.find(KEY).value())));
            assertThat(found).isEqualTo(expected);
        } finally {
            background.shutdown();
        }
    }
}
