package dev.nightjar.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.nightjar.server.testing.ChildProcess;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** A small file system in a mount namespace of its own, which needs no privileges and ends with its process. */
final class SmallDisk implements AutoCloseable {
    private final Path mountPoint;
    private final ChildProcess holder;

    /** Skips the test where the system allows no such namespace. */
    SmallDisk(Path mountPoint, int mebibytes) throws IOException {
        this.mountPoint = Files.createDirectories(mountPoint).toRealPath();
        String script = "mount -t tmpfs -o size=" + mebibytes + "m tmpfs \"$PWD\" && echo mounted && exec cat";
        holder = ChildProcess.tool(mountPoint, "unshare", "--map-root-user", "--mount", "sh", "-c", script);
        assumeTrue("mounted".equals(holder.line()), "a mount namespace cannot be made");
    }

    /** Returns the command that runs another where it sees this disk. */
    List<String> enter(Path workingDirectory) {
        String target = "--target=" + holder.process.pid();
        return List.of(
                "nsenter", target, "--user", "--mount", "--preserve-credentials", "env", "--chdir=" + workingDirectory);
    }

    /** Returns the disk's root as this process can reach it. */
    Path root() {
        return Path.of("/proc/" + holder.process.pid() + "/root" + mountPoint);
    }

    /** Has another program take all but so much of the free space. */
    void fillLeaving(long bytes) throws IOException {
        try (OutputStream out = Files.newOutputStream(root().resolve("filler"))) {
            byte[] block = new byte[64 << 10];
            while (root().toFile().getUsableSpace() > bytes) {
                out.write(block);
            }
        } catch (IOException full) {
            assertThat(full).hasMessageContaining("No space left");
        }
    }

    void free() throws IOException {
        Files.delete(root().resolve("filler"));
    }

    @Override
    public void close() {
        holder.close();
    }
}
