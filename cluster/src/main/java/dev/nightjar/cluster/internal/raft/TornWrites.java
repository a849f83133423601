package dev.nightjar.cluster.internal.raft;

import dev.nightjar.internal.store.StoreException;
import dev.nightjar.mqtt.codec.Bytes;
import dev.nightjar.util.Disk;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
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

    /** Every body begins with the tag of its term. */
    private static final int TERM_TAG = 0x08;

    private TornWrites() {}

    static void repair(Path logDirectory) throws IOException {
        for (Path file : Disk.list(logDirectory)) {
            if (file.getFileName().toString().startsWith("log_inprogress_")) {
                repairSegment(file);
            }
        }
    }

    private static void repairSegment(Path file) throws IOException {
        byte[] bytes = Files.readAllBytes(file);
        int goodEnd = HEADER_BYTES;
        while (entryEnd(bytes, goodEnd) > 0) {
            goodEnd = entryEnd(bytes, goodEnd);
        }
        if (IntStream.range(goodEnd, bytes.length).allMatch(at -> bytes[at] == 0)) {
            return;
        }
        if (IntStream.range(goodEnd, bytes.length).anyMatch(at -> entryEnd(bytes, at) > 0)) {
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

    /** Returns where an entry ends, or -1 if no whole one begins here. */
    private static int entryEnd(byte[] bytes, int at) {
        long length = 0;
        int bodyAt = at;
        for (boolean more = true; more; bodyAt++) {
            if (bodyAt >= bytes.length || bodyAt - at == 5) {
                return -1;
            }
            length |= (bytes[bodyAt] & 0x7FL) << (7 * (bodyAt - at));
            more = bytes[bodyAt] < 0;
        }
        if (length == 0 || bodyAt + length + Integer.BYTES > bytes.length || bytes[bodyAt] != TERM_TAG) {
            return -1;
        }
        int end = bodyAt + (int) length;
        var checksum = new CRC32C();
        checksum.update(bytes, at, end - at);
        return (int) checksum.getValue() == Bytes.getInt(bytes, end) ? end + Integer.BYTES : -1;
    }
}
