package dev.nightjar.cluster.internal.raft;

import dev.nightjar.internal.store.StoreException;
import dev.nightjar.mqtt.codec.Bytes;
import dev.nightjar.util.Disk;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.stream.IntStream;
import java.util.zip.CRC32C;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Cuts a torn last write off Ratis's open log segment. Ratis itself either refuses to start then, or ignores damage of any
 * kind. A segment is a header, then entries of a length, a body and a checksum, then zeros.
 */
final class TornWrites {
    private static final Logger LOG = LoggerFactory.getLogger(TornWrites.class);
    private static final int HEADER_BYTES = "RaftLog1".length();

    /** A disk writes a sector wholly or not at all, and Ratis fills a segment with zeros before it writes there. */
    private static final int SECTOR_BYTES = 512;

    private static final String OPEN_SEGMENT = "log_inprogress_";

    private TornWrites() {}

    static List<Path> openSegments(Path logDirectory) throws IOException {
        return Disk.list(logDirectory).stream()
                .filter(file -> file.getFileName().toString().startsWith(OPEN_SEGMENT))
                .toList();
    }

    /** The entries up to the given index are known to have been synced. */
    static void repair(Path logDirectory, long syncedIndex) throws IOException {
        for (Path file : openSegments(logDirectory)) {
            repairSegment(file, syncedIndex);
        }
    }

    private static void repairSegment(Path file, long syncedIndex) throws IOException {
        byte[] bytes = Files.readAllBytes(file);
        long index = Long.parseLong(file.getFileName().toString().substring(OPEN_SEGMENT.length()));
        int goodEnd = HEADER_BYTES;
        for (int end; (end = entryEnd(bytes, goodEnd)) > 0; index++) {
            goodEnd = end;
        }
        if (isZero(bytes, goodEnd, bytes.length)) {
            return;
        }
        if (index <= syncedIndex || !mayBeTorn(bytes, goodEnd)) {
            throw new StoreException(
                    "the cluster's log " + file + " is damaged at byte " + goodEnd
                            + "; while the others have a leader, empty this node's data directory and start it again, so that it copies their data");
        }
        try (var channel = FileChannel.open(file, StandardOpenOption.WRITE)) {
            channel.truncate(goodEnd).force(true);
        }
        LOG.warn(
                "The last write to {} is incomplete and was dropped; the other nodes have whatever was acknowledged",
                file);
    }

    /** Tells whether a broken entry is the last thing in the file, or lacks one of its sectors. */
    private static boolean mayBeTorn(byte[] bytes, int at) {
        int end = (int) Math.min(bytes.length, Math.max(at + 1, declaredEnd(bytes, at)));
        for (int sector = at - at % SECTOR_BYTES; sector < end; sector += SECTOR_BYTES) {
            if (isZero(bytes, Math.max(at, sector), Math.min(bytes.length, sector + SECTOR_BYTES))) {
                return true;
            }
        }
        return isZero(bytes, end, bytes.length);
    }

    private static boolean isZero(byte[] bytes, int from, int to) {
        return IntStream.range(from, to).allMatch(at -> bytes[at] == 0);
    }

    /** Returns where an entry ends, or -1 if no whole one begins here. */
    private static int entryEnd(byte[] bytes, int at) {
        long end = declaredEnd(bytes, at);
        if (end < 0 || end > bytes.length) {
            return -1;
        }
        int checksumAt = (int) end - Integer.BYTES;
        var checksum = new CRC32C();
        checksum.update(bytes, at, checksumAt - at);
        return (int) checksum.getValue() == Bytes.getInt(bytes, checksumAt) ? (int) end : -1;
    }

    /** Returns where an entry's length says that it ends, or -1. */
    private static long declaredEnd(byte[] bytes, int at) {
        long length = 0;
        int bodyAt = at;
        for (boolean more = true; more; bodyAt++) {
            if (bodyAt >= bytes.length || bodyAt - at == 5) {
                return -1;
            }
            length |= (bytes[bodyAt] & 0x7FL) << (7 * (bodyAt - at));
            more = bytes[bodyAt] < 0;
        }
        return length == 0 ? -1 : bodyAt + length + Integer.BYTES;
    }
}
