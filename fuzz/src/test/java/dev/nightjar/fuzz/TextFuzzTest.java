package dev.nightjar.fuzz;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.code_intelligence.jazzer.junit.FuzzTest;
import dev.nightjar.api.Feed;
import dev.nightjar.api.Message;
import dev.nightjar.api.NightjarException;
import dev.nightjar.connectors.Enrichment;
import dev.nightjar.mqtt.TopicFilter;
import dev.nightjar.mqtt.codec.Subscription;
import dev.nightjar.mqtt.topic.FilterSet;
import dev.nightjar.mqtt.topic.Levels;
import dev.nightjar.server.config.ConfigException;
import dev.nightjar.server.config.Configuration;
import dev.nightjar.server.config.mosquitto.MosquittoImport;
import dev.nightjar.server.identity.AclFile;
import dev.nightjar.server.identity.PasswordFile;
import dev.nightjar.testing.Packets;
import dev.nightjar.testing.Rig;
import dev.nightjar.testing.TestClient;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Each parser either takes its input, or refuses it with an exception whose message is meant for the user. */
class TextFuzzTest {
    private static final Path SAMPLES = Path.of("../server/src/test/resources/mosquitto");
    private static final Path FILE = Path.of("target/fuzzed.txt");

    static Stream<byte[]> samples() throws IOException {
        var samples = new ArrayList<byte[]>();
        try (Stream<Path> files = Files.walk(SAMPLES)) {
            for (Path file : files.filter(Files::isRegularFile).toList()) {
                samples.add(Files.readAllBytes(file));
            }
        }
        return samples.stream();
    }

    private static void read(byte[] content, Consumer<Path> parser) throws IOException {
        try {
            parser.accept(Files.write(FILE, content));
        } catch (NightjarException e) {
            assertThat(e.getMessage()).containsAnyOf(FILE.getFileName().toString(), "the listener on port");
        }
    }

    @MethodSource("samples")
    @FuzzTest(maxDuration = "60s")
    void passwordFile(byte[] content) throws IOException {
        read(content, PasswordFile::new);
    }

    @MethodSource("samples")
    @FuzzTest(maxDuration = "60s")
    void aclFile(byte[] content) throws IOException {
        read(content, AclFile::new);
    }

    /** What is imported must be well-formed TOML, whose values the command then checks. Other files stay out of it. */
    @MethodSource("samples")
    @FuzzTest(maxDuration = "60s")
    void mosquittoConf(byte[] content) throws IOException {
        read(
                new String(content, StandardCharsets.ISO_8859_1)
                        .replaceAll("include_dir|acl_file", "#")
                        .getBytes(StandardCharsets.ISO_8859_1),
                file -> {
                    String toml = new MosquittoImport(file).toml();
                    try {
                        Configuration.parse("imported", toml);
                    } catch (ConfigException badValue) {
                        assertThat(badValue).hasMessageNotContaining("not valid TOML");
                    }
                });
    }

    @ValueSource(
            strings = {"text ${mqtt.message.pfi}", "${mqtt.message.userProperties['a\\'}']}", "${client.attributes.x"})
    @FuzzTest(maxDuration = "60s")
    void enrichment(String template) {
        Enrichment enrichment;
        try {
            enrichment = new Enrichment("a", Objects.toString(template, ""));
        } catch (IllegalArgumentException e) {
            assertThat(e).hasMessageMatching("(?s)(a has|there is no placeholder) .*");
            return;
        }
        Object value = enrichment.valueFor(new Feed.Entry(
                "1", Instant.EPOCH, "c", null, Map.of(), Message.to("t").build()));
        assertThat(value.toString())
                .hasSizeLessThanOrEqualTo(Objects.toString(template, "").length());
    }

    /** The index, the store's search and a plain comparison must agree on what a filter matches. */
    @ValueSource(strings = {"a/+/#\na/b", "+/+\n/", "#\n$SYS/x", "a long level/é\na long level/é"})
    @FuzzTest(maxDuration = "60s")
    void filterAndTopic(String lines) {
        String[] parts = (new String(Objects.toString(lines, "").getBytes(UTF_8), UTF_8) + "\n").split("\n", -1);
        Predicate<String> covering;
        try {
            covering = FilterSet.covering(parts[1]);
            TopicFilter.of(parts[0]);
        } catch (IllegalArgumentException refused) {
            return;
        }
        if (Levels.withinLimit(parts[0])
                && !Subscription.isShared(parts[0])
                && !parts[1].startsWith("$SYS")
                && !parts[0].startsWith("$reply/")) {
            boolean expected = matches(parts[0].split("/", -1), parts[1].split("/", -1));
            assertThat(covering.test(parts[0])).isEqualTo(expected);
            TestClient client = new Rig().client("c");
            client.publish(Packets.retained(parts[1], "x", 1));
            client.subscribe(parts[0], 0).publish(parts[1], "y", 0);
            assertThat(client.receiveTexts()).isEqualTo(expected ? List.of("x", "y") : List.of());
        }
    }

    private static boolean matches(String[] filter, String[] topic) {
        if (topic[0].startsWith("$") && (filter[0].equals("+") || filter[0].equals("#"))) {
            return false;
        }
        int level = 0;
        while (level < Math.min(filter.length, topic.length)
                && (filter[level].equals("+") || filter[level].equals(topic[level]))) {
            level++;
        }
        return level == filter.length ? level == topic.length : filter[level].equals("#");
    }
}
