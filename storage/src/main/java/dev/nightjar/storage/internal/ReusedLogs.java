package dev.nightjar.storage.internal;

import dev.nightjar.util.Disk;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.zip.CRC32C;

/**
 * Makes format 1's RocksDB logs safe to replay. The files were reused, so stale payloads follow their last record. RocksDB
 * recognises a log's records by the log number in them, but also accepts an older kind without one, which a payload can
 * imitate. Format 1 wrote no record of that kind, so the log is cut at the first.
 */
final class ReusedLogs {
    private static final int BLOCK_BYTES = 32 << 10;
    private static final int LENGTH_AT = 4;
    private static final int TYPE_AT = 6;
    private static final int NUMBER_AT = 7;
    private static final int HEADER_BYTES = 11;
    private static final int FIRST_NUMBERED_TYPE = 5;
    private static final int LAST_NUMBERED_TYPE = 8;
    private static final int CHECKSUM_MASK = 0xA282_EAD8;

    private ReusedLogs() {}

    /** Cuts each log of a database off where a record without its number begins. Only stale bytes are lost. */
    static void cutStaleTails(Path database) throws IOException {
        for (Path log : Disk.list(database)) {
            String name = String.valueOf(log.getFileName());
            long end = name.matches("\\d{1,18}\\.log")
                    ? forgeryIn(log, (int) Long.parseLong(name.replace(".log", "")))
                    : -1;
            if (end >= 0) {
                try (var file = FileChannel.open(log, StandardOpenOption.WRITE)) {
                    file.truncate(end).force(true);
                }
            }
        }
    }

    /** Returns where the log's own records are followed by one of another kind with a right checksum, or -1. */
    private static long forgeryIn(Path log, int number) throws IOException {
        try (InputStream in = Files.newInputStream(log)) {
            for (long blockAt = 0; ; blockAt += BLOCK_BYTES) {
                ByteBuffer block = ByteBuffer.wrap(in.readNBytes(BLOCK_BYTES)).order(ByteOrder.LITTLE_ENDIAN);
                int at = 0;
                while (isOwnRecord(block, at, number)) {
                    at += HEADER_BYTES + block.getChar(at + LENGTH_AT);
                }
                if (isUnnumberedRecord(block, at)) {
                    return blockAt + at;
                }
                if (block.limit() < BLOCK_BYTES) {
                    return -1;
                }
            }
        }
    }

    private static boolean isOwnRecord(ByteBuffer block, int at, int number) {
        return at + HEADER_BYTES <= block.limit() && isNumbered(block, at) && block.getInt(at + NUMBER_AT) == number;
    }

    private static boolean isNumbered(ByteBuffer block, int at) {
        return block.get(at + TYPE_AT) >= FIRST_NUMBERED_TYPE && block.get(at + TYPE_AT) <= LAST_NUMBERED_TYPE;
    }

    private static boolean isUnnumberedRecord(ByteBuffer block, int at) {
        if (at + NUMBER_AT > block.limit()
                || isNumbered(block, at)
                || at + NUMBER_AT + block.getChar(at + LENGTH_AT) > block.limit()) {
            return false;
        }
        var checksum = new CRC32C();
        checksum.update(block.slice(at + TYPE_AT, 1 + block.getChar(at + LENGTH_AT)));
        return Integer.rotateRight((int) checksum.getValue(), 15) + CHECKSUM_MASK == block.getInt(at);
    }
}
