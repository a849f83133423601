package dev.nightjar.server.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.BufferedReader;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A real process whose output a test can read. Closing it kills it. */
public final class ChildProcess implements AutoCloseable {
    private static final Pattern PORT = Pattern.compile("listening on .*?:(\\d+)");

    private static final AtomicInteger NEXT_PORT =
            new AtomicInteger(23_000 + 200 * (int) (ProcessHandle.current().pid() % 40));

    public final Process process;
    private final BufferedReader out;
    private final Path errors;
    private int port;

    public ChildProcess(Path directory, List<String> command) throws IOException {
        errors = Files.createTempFile(directory, "stderr", ".txt");
        process = new ProcessBuilder(command)
                .directory(directory.toFile())
                .redirectError(errors.toFile())
                .start();
        out = process.inputReader(UTF_8);
    }

    /** Runs a program from the PATH, and skips the test if it is not installed. */
    public static ChildProcess tool(Path directory, String... command) throws IOException {
        Optional<Path> found = find(command[0]);
        assumeTrue(found.isPresent(), command[0] + " is not installed");
        return new ChildProcess(
                directory,
                Stream.concat(
                                Stream.of(found.orElseThrow().toString()),
                                Stream.of(command).skip(1))
                        .toList());
    }

    public static Optional<Path> find(String name) {
        return Stream.of((System.getenv("PATH") + ":/usr/sbin").split(":", -1))
                .map(dir -> Path.of(dir, name))
                .filter(Files::isExecutable)
                .findFirst();
    }

    /** Returns a port on which nothing listens, below those that the system hands to outgoing connections. */
    public static int freePort() {
        while (true) {
            try (var socket = new ServerSocket(NEXT_PORT.incrementAndGet(), 1, InetAddress.getLoopbackAddress())) {
                return socket.getLocalPort();
            } catch (IOException taken) {
                assertThat(NEXT_PORT).hasValueLessThan(32_000);
            }
        }
    }

    /** Waits until the broker says where it listens. */
    public int port() throws IOException {
        if (port == 0) {
            var line = PORT.matcher(String.valueOf(line()));
            assertThat(line.find()).as("started, with errors: %s", errors()).isTrue();
            port = Integer.parseInt(line.group(1));
        }
        return port;
    }

    public URI httpAddress() throws IOException {
        port();
        return URI.create(out.lines()
                .filter(line -> line.contains("HTTP API"))
                .findFirst()
                .orElseThrow()
                .replaceFirst(".* at (\\S+),.*", "$1"));
    }

    public String line() throws IOException {
        return out.readLine();
    }

    public List<String> output() {
        return out.lines().toList();
    }

    public List<String> errors() throws IOException {
        return Files.readAllLines(errors);
    }

    public int status() throws InterruptedException {
        return process.waitFor();
    }

    @Override
    public void close() {
        process.destroyForcibly().onExit().join();
    }
}
