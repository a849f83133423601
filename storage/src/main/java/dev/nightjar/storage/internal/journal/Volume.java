package dev.nightjar.storage.internal.journal;

import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Map;

/** The files of one directory. Tests substitute a simulated disk that loses unsynced writes. */
public interface Volume {
    /** Writes begin and end at multiples of this, and a loss of power harms no other page than those being written. */
    int PAGE_BYTES = 4096;

    /** An open file. */
    interface File extends Closeable {
        /** Fills the buffer, or as much of it as the file reaches. */
        void read(ByteBuffer target, long position) throws IOException;

        /** Writes whole pages from a direct buffer that is aligned to a page. */
        void write(ByteBuffer pages, long position) throws IOException;

        void sync() throws IOException;
    }

    /** Opens a file, which is made if it does not exist. */
    File open(String name) throws IOException;

    /** Returns the size of each file, by name. */
    Map<String, Long> sizes() throws IOException;

    void delete(String name) throws IOException;

    /** Makes the directory's list of names survive a loss of power. */
    void syncNames() throws IOException;
}
