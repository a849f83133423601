package dev.nightjar.storage;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.nightjar.store.KeySpace;
import dev.nightjar.testing.Hello;
import dev.nightjar.testing.Packets;
import dev.nightjar.testing.TestClient;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PackingTest {
    private static final byte[] BODY = KeySpace.BODY.key(1);
    private static final byte[] TEXT = "a".repeat(5000).getBytes(UTF_8);

    private final Packing packing = new Packing();

    @Test
    void aBodyThatAnEarlierReleasePackedIsRead() {
        byte[] stored = HexFormat.of().parseHex("ff00001388" + "1f610100" + "ff".repeat(19) + "82" + "506161616161");
        assertThat(Packing.unpack(BODY, stored)).isEqualTo(TEXT);
    }

    @Test
    void noiseIsStoredAsItIsAndTextIsPackedAgainSoonAfter() {
        byte[] noise = new byte[5000];
        new Random(1).nextBytes(noise);
        assertThat(packing.pack(BODY, noise)).isSameAs(noise);
        assertThat(Stream.generate(() -> packing.pack(BODY, TEXT).length < 100).limit(32))
                .containsOnlyOnce(true)
                .endsWith(true);
    }

    @Test
    void aQueueOfTextTakesLittleOfTheLogAndOutlivesARestart(@TempDir Path folder) throws IOException {
        List<String> texts = IntStream.range(0, 100)
                .mapToObj(i -> ("{\"reading\":" + i + "}").repeat(1000))
                .toList();
        try (var broker = Folders.broker(folder).start()) {
            TestClient.connect(broker.port(), Hello.durable("away"))
                    .subscribe("t", 1)
                    .disconnect();
            texts.forEach(text -> broker.publish(Packets.message("t", text, 1)).join());
            assertThat(Files.size(Folders.largest(folder.resolve("store"), ".*log")))
                    .isLessThan(100_000);
        }
        try (var broker = Folders.broker(folder).start();
                var away = TestClient.connect(broker.port(), Hello.durable("away"))) {
            assertThat(Stream.generate(() -> away.receive().text()).limit(texts.size()))
                    .containsExactlyElementsOf(texts);
        }
    }
}
