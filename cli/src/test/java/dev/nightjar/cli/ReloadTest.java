package dev.nightjar.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.nightjar.server.identity.PasswordFile;
import dev.nightjar.server.testing.TestServer;
import dev.nightjar.testing.Eventually;
import dev.nightjar.testing.Hello;
import dev.nightjar.testing.TestClient;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ReloadTest {
    @TempDir
    Path directory;

    private void passwd(String password, String... arguments) throws Exception {
        try (var command = NightjarCommand.start(
                directory,
                Stream.concat(Stream.of("passwd", "passwd"), Stream.of(arguments))
                        .toArray(String[]::new))) {
            try (OutputStream in = command.process.getOutputStream()) {
                in.write((password + "\r\n").getBytes(UTF_8));
            }
            assertThat(command.status()).as("%s", command.errors()).isZero();
        }
    }

    @Test
    void changedFilesTakeEffectAndABrokenOneKeepsTheOldRules() throws Exception {
        passwd("a", "ann");
        passwd("b", "bob");
        assertThat(Files.getPosixFilePermissions(directory.resolve("passwd")))
                .isEqualTo(PosixFilePermissions.fromString("rw-------"));
        Path acl = Files.writeString(directory.resolve("acl"), "pattern a");
        try (var broker = NightjarCommand.start(
                        directory,
                        "serve",
                        "--port",
                        "0",
                        "--in-memory",
                        "--password-file",
                        "passwd",
                        "--acl-file",
                        "acl");
                var ann = TestClient.connect(broker.port(), Hello.of("ann").user("ann", "a"));
                var bob = TestClient.connect(broker.port(), Hello.of("bob").user("bob", "b"))) {
            passwd("", "--delete", "bob");
            assertThat(bob.expectDisconnect()).isEqualTo(0x87);

            // The same size and time, so that only the signal can reload it.
            var time = Files.getLastModifiedTime(acl);
            Files.setLastModifiedTime(Files.writeString(acl, "pattern b"), time);
            assertThat(new ProcessBuilder("sh", "-c", "kill -HUP " + broker.process.pid())
                            .start()
                            .waitFor())
                    .isZero();
            Eventually.holds(() -> assertThat(ann.publish("b", "m", 1)).isNotEqualTo(0x87));

            Files.writeString(acl, "pattern a\nnonsense");
            Eventually.holds(() ->
                    assertThat(broker.errors()).anyMatch(line -> line.contains("Keeping") && line.contains("acl:2:")));
            assertThat(List.of(ann.publish("a", "m", 1), ann.publish("b", "m", 1)))
                    .containsExactly(0x87, 0x10);
        }
    }

    @Test
    void editsAtTheSameTimeAreAllKept() throws Exception {
        passwd(
                TestServer.untidy(IntStream.range(0, 3000)
                        .mapToObj(i -> "u" + i + " : pass:word\n")
                        .collect(Collectors.joining())),
                "--bulk",
                "--iterations",
                "1");
        var edits = new ArrayList<Callable<Object>>();
        for (int i = 0; i < 3; i++) {
            String number = Integer.toString(i);
            edits.add(() -> {
                passwd("p", "new" + number);
                return number;
            });
            edits.add(() -> {
                passwd("u" + number, "--bulk", "--delete");
                return number;
            });
        }
        ExecutorService pool = Executors.newCachedThreadPool();
        for (Future<Object> edit : pool.invokeAll(edits)) {
            edit.get();
        }
        pool.shutdown();
        assertThat(Files.readAllLines(directory.resolve("passwd")))
                .map(PasswordFile::userOf)
                .hasSize(3000)
                .contains("new0", "new1", "new2")
                .doesNotContain("u0", "u1", "u2");
        try (var server = new TestServer(directory, "password_file = 'passwd'")) {
            assertThat(server.login(Hello.of("c").user("u7", "pass:word"))).isZero();
        }
    }
}
