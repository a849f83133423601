package dev.nightjar.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.nightjar.server.testing.ApiClient;
import dev.nightjar.server.testing.ChildProcess;
import dev.nightjar.testing.Eventually;
import dev.nightjar.testing.Hello;
import dev.nightjar.testing.TestClient;
import dev.nightjar.util.Disk;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** One node of a cluster, as a real process that can be stopped and started again. */
final class NodeProcess implements AutoCloseable {
    final String name;
    final int peerPort;
    final int port = ChildProcess.freePort();
    final int httpPort = ChildProcess.freePort();
    final ApiClient http = ApiClient.as("root", URI.create("http://127.0.0.1:" + httpPort));
    final List<String> jvmOptions = new ArrayList<>(List.of("-Xmx512m"));
    String host = "127.0.0.1";
    ChildProcess child;

    /** Holds the data directory, unless it is null. */
    SmallDisk disk;

    private final Path directory;

    NodeProcess(Path directory, String name) throws IOException {
        this(directory, name, ChildProcess.freePort());
    }

    NodeProcess(Path directory, String name, int peerPort) throws IOException {
        this.peerPort = peerPort;
        this.directory = directory;
        this.name = name;
        Files.writeString(directory.resolve("keys"), ApiClient.KEYS);
    }

    static String peers(List<NodeProcess> nodes) {
        return nodes.stream()
                .map(node -> node.name + "=" + node.host + ":" + node.peerPort)
                .collect(Collectors.joining(","));
    }

    /** Without peers it is a single node. */
    void start(List<NodeProcess> peers, String... flags) throws IOException {
        var arguments = new ArrayList<>(jvmOptions);
        arguments.addAll(
                List.of("serve", "--port", "" + port, "--http-port", "" + httpPort, "--api-keys-file", "keys"));
        arguments.addAll(List.of("--data-dir", name));
        arguments.addAll(peers.isEmpty() ? List.of() : List.of("--node", name, "--peers", peers(peers)));
        arguments.addAll(List.of(flags));
        child = NightjarCommand.startThrough(
                disk == null ? List.of() : disk.enter(directory), directory, arguments.toArray(String[]::new));
    }

    /** Returns the status of the readiness check, or 0 if the node does not answer. */
    int readiness() {
        try {
            return http.send("GET", "/health/ready", new byte[0])
                    .orTimeout(2, TimeUnit.SECONDS)
                    .join()
                    .status();
        } catch (CompletionException e) {
            return 0;
        }
    }

    void awaitReady() throws Exception {
        Eventually.holds(() -> assertThat(readiness())
                .as("%s, which logged %s", name, child.errors())
                .isEqualTo(200));
    }

    TestClient client(Hello hello) {
        return TestClient.connect(port, hello);
    }

    void signal(String signal) throws Exception {
        assertThat(new ProcessBuilder("sh", "-c", "kill -" + signal + " " + child.process.pid())
                        .start()
                        .waitFor())
                .isZero();
    }

    /** Stops the node gracefully. */
    void terminate() throws Exception {
        signal("TERM");
        assertThat(child.status()).isZero();
    }

    void awaitLog(String text) throws Exception {
        Eventually.holds(() -> assertThat(child.errors()).anyMatch(line -> line.contains(text)));
    }

    /** Puts the data directory on a disk of its own. */
    void useSmallDisk(int mebibytes) throws IOException {
        disk = new SmallDisk(directory.resolve(name), mebibytes);
    }

    private Path dataDirectory() {
        return disk == null ? directory.resolve(name) : disk.root();
    }

    void wipe() throws IOException {
        for (Path entry : Disk.list(dataDirectory())) {
            Disk.deleteTree(entry);
        }
    }

    /** Returns the files of the log, oldest first. */
    List<Path> segments() throws IOException {
        try (Stream<Path> files = Files.walk(dataDirectory())) {
            return files.filter(file -> file.getFileName().toString().startsWith("log_"))
                    .sorted(Comparator.comparingLong(NodeProcess::firstIndex))
                    .toList();
        }
    }

    static long firstIndex(Path segment) {
        return Long.parseLong(segment.getFileName().toString().replaceAll("\\D*(\\d+).*", "$1"));
    }

    @Override
    public void close() {
        Optional.ofNullable(child).ifPresent(ChildProcess::close);
    }
}
