package dev.nightjar.storage.internal.journal;

import java.io.IOException;

/** A task that does file I/O. */
@FunctionalInterface
public interface IoTask {
    void run() throws IOException;
}
