package dev.nightjar.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.nightjar.server.testing.ChildProcess;
import dev.nightjar.testing.Eventually;
import dev.nightjar.testing.Hello;
import dev.nightjar.testing.TestClient;
import dev.nightjar.util.Disk;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.spi.ToolProvider;

/** A class data sharing archive for the many JVMs that the tests start, each of which would otherwise load its classes for seconds. */
final class ClassArchive {
    private static final Path DIRECTORY = Path.of("target/class-archive").toAbsolutePath();

    private ClassArchive() {}

    /** Returns the tests' class path with a jar for each directory, since an archive can refer only to jars. */
    static String classPath() throws IOException {
        Disk.deleteTree(DIRECTORY);
        Files.createDirectories(DIRECTORY);
        var jars = new ArrayList<String>();
        for (String entry : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
            if (Files.isRegularFile(Path.of(entry))) {
                jars.add(entry);
            } else if (entry.endsWith(File.separator + "classes")) {
                jars.add(DIRECTORY.resolve(jars.size() + ".jar").toString());
                String[] arguments = {"-c", "-0", "-f", jars.getLast(), "-C", entry, "."};
                assertThat(ToolProvider.findFirst("jar").orElseThrow().run(System.out, System.err, arguments))
                        .isZero();
            }
        }
        return String.join(File.pathSeparator, jars);
    }

    /** Archives what a cluster of one node loads, and returns the option that uses the archive. */
    static String record(List<String> java) throws Exception {
        Path archive = DIRECTORY.resolve("classes.jsa");
        var command = new ArrayList<>(java);
        command.addAll(List.of("-XX:ArchiveClassesAtExit=" + archive, Main.class.getName(), "serve", "--port", "0"));
        command.addAll(List.of("--http-port", "0", "--node", "a", "--peers", "a=127.0.0.1:" + ChildProcess.freePort()));
        try (var node = new ChildProcess(DIRECTORY, command)) {
            Eventually.holds(() -> assertThat(node.errors()).anyMatch(line -> line.contains("has joined")));
            TestClient.connect(node.port(), Hello.durable("a"))
                    .subscribe("t", 1)
                    .publish("t", "", 1);
            node.process.toHandle().destroy();
            assertThat(node.process.waitFor(2, TimeUnit.MINUTES)).isTrue();
        }
        return "-XX:SharedArchiveFile=" + archive;
    }
}
