package dev.nightjar.examples;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.nightjar.admin.SubscriptionInfo;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ExamplesTest {
    @TempDir
    Path directory;

    private List<String> run(Class<?> example) throws Exception {
        Process process = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-cp",
                        System.getProperty("java.class.path"),
                        example.getName())
                .directory(directory.toFile())
                .redirectError(directory.resolve("errors").toFile())
                .start();
        List<String> lines = process.inputReader(UTF_8).lines().toList();
        assertThat(process.waitFor())
                .as(Files.readString(directory.resolve("errors")))
                .isZero();
        return lines;
    }

    @Test
    void embedding() throws Exception {
        assertThat(run(Embedding.class)).endsWith("sensors/hall is 21.5");
    }

    @Test
    void requestAndResponse() throws Exception {
        assertThat(run(RequestResponse.class)).containsExactly("the lamp is on");
    }

    @Test
    void edgeToCloud() throws Exception {
        assertThat(run(EdgeToCloud.class))
                .isEqualTo(Stream.of(1, 2, 3)
                        .map(number -> "sites/cabin/sensors/well: reading " + number)
                        .toList());
    }

    @Test
    void aPageOutlivesItsTokens() throws Exception {
        assumeTrue(
                Stream.of(System.getenv("PATH").split(File.pathSeparator, -1))
                        .anyMatch(dir -> Files.isExecutable(Path.of(dir, "chromium"))),
                "chromium is not installed");
        assumeTrue(BrowserTokens.class.getResource("/mqtt.min.js") != null, "MQTT.js is not installed");
        var connections = new LinkedBlockingQueue<String>();
        try (var example = new BrowserTokens(Duration.ofSeconds(2))) {
            example.broker.subscribe("page/connections", message -> connections.add(message.text()));
            var command = new ArrayList<>(List.of(
                    "chromium",
                    "--headless",
                    "--disable-gpu",
                    "--disable-background-networking",
                    "--disable-component-update",
                    "--remote-debugging-port=0",
                    "--user-data-dir=" + Files.createTempDirectory(Path.of("target"), "chromium"),
                    example.page()));
            if (System.getProperty("user.name").equals("root")) {
                command.add("--no-sandbox");
            }
            Process browser = new ProcessBuilder(command)
                    .redirectErrorStream(true)
                    .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                    .start();
            try {
                while (!connections.take().equals("2")) {}
                assertThat(example.broker.admin().subscriptions())
                        .map(SubscriptionInfo::filter)
                        .containsExactly("clock");
            } finally {
                browser.destroy();
                browser.waitFor();
            }
        }
    }
}
