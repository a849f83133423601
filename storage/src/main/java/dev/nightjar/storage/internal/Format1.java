package dev.nightjar.storage.internal;

import dev.nightjar.internal.store.KeySpace;
import dev.nightjar.mqtt.codec.Bytes;
import dev.nightjar.storage.internal.journal.DamageException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.zip.CRC32;
import net.jpountz.lz4.LZ4Factory;
import org.rocksdb.RocksDB;
import org.rocksdb.RocksDBException;
import org.rocksdb.RocksIterator;

/** What is needed to read format 1, in which RocksDB kept its own log and compressed bodies began with a marker. */
final class Format1 {
    /** The file in which format 1 noted RocksDB's sequence number before and after its last sync. */
    static final String SYNC_MARK = "synced";

    /** Every write replaced one key that begins like this, and the first write also left exactly this key. */
    private static final byte[] GAP_KEY = {(byte) 0xFF};

    private static final byte PACKED = -1;
    private static final int PACKED_HEADER_BYTES = 1 + Integer.BYTES;

    private Format1() {}

    /** Decompresses a stored value if necessary. No record begins with the marker, and later formats never write it. */
    static byte[] unpack(byte[] key, byte[] stored) {
        return key.length > 0 && KeySpace.BODY.holds(key) && stored.length > 0 && stored[0] == PACKED
                ? LZ4Factory.safeInstance()
                        .safeDecompressor()
                        .decompress(
                                stored,
                                PACKED_HEADER_BYTES,
                                stored.length - PACKED_HEADER_BYTES,
                                Bytes.getInt(stored, 1))
                : stored;
    }

    /** Throws if more than the database's last write is missing. */
    static void check(Path dataDirectory, RocksDB rocks) throws IOException, RocksDBException {
        Path file = dataDirectory.resolve(SYNC_MARK);
        byte[] mark = Files.exists(file) ? Files.readAllBytes(file) : Bytes.NONE;
        if (Arrays.equals(mark, new byte[mark.length])) {
            return; // The operator deleted it, or the power failed while it was being created.
        }
        var checksum = new CRC32();
        checksum.update(mark, 0, Math.min(mark.length, 2 * Long.BYTES));
        if (mark.length != 2 * Long.BYTES + Integer.BYTES
                || Bytes.getInt(mark, 2 * Long.BYTES) != (int) checksum.getValue()) {
            throw new DamageException("its file \"" + SYNC_MARK + "\" is not valid");
        }
        if (hasGap(rocks) || rocks.getLatestSequenceNumber() < Bytes.getLong(mark, 0)) {
            throw new DamageException(
                    "writes that were acknowledged are missing (restore a backup, or delete the file \"" + SYNC_MARK
                            + "\" to go on without them)");
        }
    }

    private static boolean hasGap(RocksDB rocks) throws RocksDBException {
        try (RocksIterator keys = rocks.newIterator()) {
            int count = 0;
            for (keys.seek(GAP_KEY); keys.isValid(); keys.next()) {
                count++;
            }
            keys.status();
            return count != (rocks.get(GAP_KEY) != null ? 2 : 0);
        }
    }
}
