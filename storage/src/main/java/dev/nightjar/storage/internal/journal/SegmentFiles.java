package dev.nightjar.storage.internal.journal;

import java.io.IOException;
import java.security.SecureRandom;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Makes, reuses and deletes the files of segments. Syncing over old blocks is several times faster than growing a file. */
final class SegmentFiles {
    private final Volume volume;
    private final PageWriter out;
    private final SecureRandom random = new SecureRandom();
    /** The size of every file, by its number. */
    private final TreeMap<Integer, Long> sizes = new TreeMap<>();

    private volatile long totalBytes;

    SegmentFiles(Volume volume, PageWriter out) throws IOException {
        this.volume = volume;
        this.out = out;
        volume.sizes().forEach((name, size) -> Segment.fileNamed(name).ifPresent(file -> sizes.put(file, size)));
        count();
    }

    long totalBytes() {
        return totalBytes;
    }

    /** Returns a synced segment of at least a size, in a file that none of the others has. */
    Segment allocate(long bytes, long firstSequence, List<Segment> others) throws IOException {
        int file = spares(others)
                .max(Comparator.comparingLong(this::size))
                .orElse(sizes.isEmpty() ? 1 : sizes.lastKey() + 1);
        long present = size(file) & -Volume.PAGE_BYTES;
        var segment = new Segment(file, Math.max(present, PageWriter.roundUp(bytes)), random.nextLong(), firstSequence);
        // A file that a killed process left may not be synced, whatever its size.
        try (Volume.File open = volume.open(segment.name())) {
            out.moveTo(open, present);
            out.putZerosUpTo(segment.bytes());
            out.flushAndSync();
        }
        if (sizes.put(file, segment.bytes()) == null) {
            volume.syncNames();
        }
        count();
        return segment;
    }

    /** Deletes the files above a size that none of these segments has. */
    void deleteSpares(List<Segment> used, long largerThanBytes) throws IOException {
        for (int file :
                spares(used).filter(spare -> size(spare) > largerThanBytes).toList()) {
            volume.delete(Segment.name(file));
            sizes.remove(file);
        }
        count();
    }

    private Stream<Integer> spares(List<Segment> used) {
        Set<Integer> taken = used.stream().map(Segment::file).collect(Collectors.toSet());
        return sizes.keySet().stream().filter(file -> !taken.contains(file));
    }

    private long size(int file) {
        return sizes.getOrDefault(file, 0L);
    }

    private void count() {
        totalBytes = sizes.values().stream().mapToLong(Long::longValue).sum();
    }
}
