package dev.nightjar.storage.internal;

import org.rocksdb.BlockBasedTableConfig;
import org.rocksdb.BloomFilter;
import org.rocksdb.CompressionType;
import org.rocksdb.InfoLogLevel;
import org.rocksdb.LRUCache;
import org.rocksdb.Options;
import org.rocksdb.SstPartitionerFixedPrefixFactory;
import org.rocksdb.WALRecoveryMode;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** RocksDB's options, and the native objects behind them. */
final class RocksOptions implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(RocksOptions.class);

    final Options options;
    private final LRUCache cache = new LRUCache(16 << 20, 2);
    private final BloomFilter filter = new BloomFilter(10);
    private final SstPartitionerFixedPrefixFactory byKeySpace = new SstPartitionerFixedPrefixFactory(1);
    private final RocksLog log = new RocksLog();

    /** Sizes files after the write buffer, so that a small disk has room to compact. */
    RocksOptions(long bufferBytes) {
        options = new Options()
                .setLogger(log)
                .setStatsDumpPeriodSec(0)
                .setStatsPersistPeriodSec(0)
                .setWriteBufferSize(bufferBytes)
                .setMaxWriteBufferNumber(3)
                .setArenaBlockSize(Math.min(bufferBytes / 8, 1 << 20))
                .setTargetFileSizeBase(bufferBytes)
                .setMaxBytesForLevelBase(4 * bufferBytes)
                .setMaxCompactionBytes(4 * bufferBytes)
                // A file of bodies alone overlaps no older one, and so moves down a level without being rewritten.
                .setSstPartitionerFactory(byKeySpace)
                // Only format 1 wrote RocksDB's log, and a torn last write ends it.
                .setWalRecoveryMode(WALRecoveryMode.PointInTimeRecovery)
                .setAllowFAllocate(false)
                .setMaxManifestFileSize(bufferBytes / 4)
                // The broker recovers from errors by loading its state again.
                .setMaxBgErrorResumeCount(0)
                .setAllowConcurrentMemtableWrite(false)
                .setMaxOpenFiles(512)
                .setMaxFileOpeningThreads(2)
                .setCompressionType(CompressionType.LZ4_COMPRESSION)
                .setTableFormatConfig(new BlockBasedTableConfig()
                        .setBlockCache(cache)
                        .setFilterPolicy(filter)
                        .setBlockSize(16 << 10));
    }

    @Override
    public void close() {
        options.close();
        filter.close();
        byKeySpace.close();
        cache.close();
        log.close();
    }

    /** Takes the place of RocksDB's log files. */
    private static final class RocksLog extends org.rocksdb.Logger {
        RocksLog() {
            super(InfoLogLevel.ERROR_LEVEL);
        }

        @Override
        protected void log(InfoLogLevel level, String message) {
            if (level != InfoLogLevel.HEADER_LEVEL) {
                LOG.debug("RocksDB: {}", message);
            }
        }
    }
}
