package dev.nightjar.cli;

import java.nio.file.Path;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** Gives each test a directory, and ends the nodes that it started there. */
abstract class WithNodes {
    @TempDir
    Path directory;

    Nodes nodes;

    @BeforeEach
    void prepare() {
        nodes = new Nodes(directory);
    }

    @AfterEach
    void stop() {
        nodes.close();
    }
}
