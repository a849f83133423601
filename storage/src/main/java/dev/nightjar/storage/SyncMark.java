package dev.nightjar.storage;

import dev.nightjar.wire.Bytes;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.zip.CRC32;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Remembers how far the database had come at its last two syncs. RocksDB ends its log at the first bad record, and
 * cannot tell a torn last write from damage to acknowledged ones; this can. The file is written after each sync and not
 * synced itself, so it may lag but never runs ahead.
 */
final class SyncMark implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(SyncMark.class);
    private static final int NUMBERS_BYTES = 2 * Long.BYTES;

    private final FileChannel file;
    private long last;

    SyncMark(Path path, long sequence) throws IOException {
        file = FileChannel.open(path, StandardOpenOption.CREATE, StandardOpenOption.WRITE);
        last = sequence;
        synced(sequence);
        file.force(true);
    }

    /** Throws if more than the last write is missing. */
    static void check(DataFolder folder, long recoveredSequence) throws IOException {
        byte[] bytes = Files.exists(folder.syncMark()) ? Files.readAllBytes(folder.syncMark()) : Bytes.NONE;
        if (bytes.length == 0) {
            return;
        }
        if (bytes.length < NUMBERS_BYTES
                || !encode(Bytes.getLong(bytes, 0), Bytes.getLong(bytes, Long.BYTES))
                        .equals(ByteBuffer.wrap(bytes))) {
            throw DataFolder.damaged(folder.path, "its file \"synced\" is not valid");
        }
        if (recoveredSequence < Bytes.getLong(bytes, 0)) {
            throw DataFolder.damaged(
                    folder.path,
                    "writes that were acknowledged are missing from its log (restore a backup, or delete the file \"synced\" to go on without them)");
        }
        if (recoveredSequence < Bytes.getLong(bytes, Long.BYTES)) {
            LOG.warn("The last write to {} is torn, and was dropped", folder.path);
        }
    }

    void synced(long sequence) throws IOException {
        ByteBuffer bytes = encode(last, sequence);
        while (bytes.hasRemaining()) {
            file.write(bytes, bytes.position());
        }
        last = sequence;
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
