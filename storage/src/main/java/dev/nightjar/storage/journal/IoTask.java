package dev.nightjar.storage.journal;

import java.io.IOException;

/** Work with files. */
@FunctionalInterface
public interface IoTask {
    void run() throws IOException;
}
