package dev.nightjar.storage.internal;

import dev.nightjar.storage.internal.journal.Volume;
import dev.nightjar.util.Disk;
import java.io.File;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.OpenOption;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A {@link Volume} in a real directory. */
final class DiskVolume implements Volume {
    private static final Logger LOG = LoggerFactory.getLogger(DiskVolume.class);
    /** From this size on, a write bypasses the page cache, which saves a copy. A smaller one would only wait for the disk. */
    private static final int DIRECT_BYTES = 64 << 10;

    private final Path directory;

    DiskVolume(Path directory) {
        this.directory = directory;
    }

    @Override
    public File open(String name) throws IOException {
        Disk.createPrivateDirectory(directory);
        return new OpenFile(directory.resolve(name));
    }

    @Override
    public Map<String, Long> sizes() throws IOException {
        var sizes = new TreeMap<String, Long>();
        for (Path file : Disk.list(directory)) {
            sizes.put(String.valueOf(file.getFileName()), Files.size(file));
        }
        return sizes;
    }

    @Override
    public void delete(String name) throws IOException {
        Files.deleteIfExists(directory.resolve(name));
    }

    @Override
    public void syncNames() throws IOException {
        Disk.sync(directory);
    }

    private static final class OpenFile implements File {
        private final Path path;
        private final FileChannel cached;
        private @Nullable FileChannel direct;

        OpenFile(Path path) throws IOException {
            this.path = path;
            cached = FileChannel.open(
                    path, StandardOpenOption.CREATE, StandardOpenOption.READ, StandardOpenOption.WRITE);
        }

        @Override
        public void read(ByteBuffer target, long position) throws IOException {
            for (int count = 0; count >= 0 && target.hasRemaining(); position += count) {
                count = cached.read(target, position);
            }
        }

        @Override
        public void write(ByteBuffer pages, long position) throws IOException {
            FileChannel channel = pages.remaining() >= DIRECT_BYTES ? direct() : cached;
            while (pages.hasRemaining()) {
                position += channel.write(pages, position);
                channel = cached; // What a short write leaves may not be aligned.
            }
        }

        private FileChannel direct() {
            if (direct == null) {
                direct = cached;
                try {
                    // Only Linux promises that direct and cached writes to one file agree.
                    if (System.getProperty("os.name").equals("Linux")
                            && PAGE_BYTES % Files.getFileStore(path).getBlockSize() == 0) {
                        direct = FileChannel.open(path, StandardOpenOption.WRITE, directOption());
                    }
                } catch (IOException | UnsupportedOperationException | ReflectiveOperationException e) {
                    LOG.debug("The file system of {} has no direct I/O: {}", path, e.toString());
                }
            }
            return direct;
        }

        /** Looks the option up by name, since using jdk.unsupported in source gives a warning that cannot be suppressed. */
        private static OpenOption directOption() throws ReflectiveOperationException {
            return (OpenOption) Class.forName("com.sun.nio.file.ExtendedOpenOption")
                    .getField("DIRECT")
                    .get(null);
        }

        @Override
        public void sync() throws IOException {
            cached.force(false);
        }

        @Override
        public void close() throws IOException {
            try (cached;
                    FileChannel other = direct) {
                direct = null;
            }
        }
    }
}
