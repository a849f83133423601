package dev.nightjar.storage;

import dev.nightjar.wire.Bytes;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Arrays;
import java.util.zip.CRC32;

/**
 * Remembers how far the database had come before and after its last synced write. RocksDB ends its log at the first bad record, and
 * cannot tell a torn last write from damage to acknowledged ones; this can. The file is written after each sync and not
 * synced itself, so it may lag but never runs ahead.
 */
final class SyncMark implements AutoCloseable {

    private static final int NUMBERS_BYTES = 2 * Long.BYTES;

    private final FileChannel file;

    SyncMark(Path path, long sequence) throws IOException {
        file = FileChannel.open(path, StandardOpenOption.CREATE, StandardOpenOption.WRITE);
        synced(sequence, sequence);
        file.force(true);
    }

    /** Throws if more than the last write is missing, and tells whether that one is. */
    static boolean check(DataFolder folder, long recoveredSequence, boolean hasGap) throws IOException {
        byte[] bytes = Files.exists(folder.syncMark()) ? Files.readAllBytes(folder.syncMark()) : Bytes.NONE;
        if (Arrays.equals(bytes, new byte[bytes.length])) {
            return false; // Deleted by the operator, or the power went while it was made.
        }
        if (bytes.length < NUMBERS_BYTES
                || !encode(Bytes.getLong(bytes, 0), Bytes.getLong(bytes, Long.BYTES))
                        .equals(ByteBuffer.wrap(bytes))) {
            throw DataFolder.damaged(folder.path, "its file \"synced\" is not valid");
        }
        if (hasGap || recoveredSequence < Bytes.getLong(bytes, 0)) {
            throw DataFolder.damaged(
                    folder.path,
                    "writes that were acknowledged are missing (restore a backup, or delete the file \"synced\" to go on without them)");
        }
        return recoveredSequence < Bytes.getLong(bytes, Long.BYTES);
    }

    void synced(long before, long last) throws IOException {
        ByteBuffer bytes = encode(before, last);
        while (bytes.hasRemaining()) {
            file.write(bytes, bytes.position());
        }
    }

    private static ByteBuffer encode(long before, long last) {
        ByteBuffer bytes = ByteBuffer.allocate(NUMBERS_BYTES + Integer.BYTES)
                .putLong(before)
                .putLong(last);
        var checksum = new CRC32();
        checksum.update(bytes.array(), 0, NUMBERS_BYTES);
        return bytes.putInt((int) checksum.getValue()).flip();
    }

    @Override
    public void close() throws IOException {
        file.close();
    }
}
