package dev.nightjar.api;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class VerifiedPasswordsTest {
    private static byte[] bytes(int number) {
        return Integer.toString(number).getBytes(UTF_8);
    }

    @Test
    void nearlyAllOfALargeFleetIsRememberedAndNoOtherPair() {
        var verified = new VerifiedPasswords();
        IntStream.range(0, 100_000).forEach(i -> verified.add(verified.fingerprint("hash" + i, bytes(i))));
        assertThat(IntStream.range(0, 100_000)
                        .filter(i -> verified.contains(verified.fingerprint("hash" + i, bytes(i))))
                        .count())
                .isGreaterThan(99_000);
        assertThat(IntStream.range(0, 100_000)
                        .filter(i -> verified.contains(verified.fingerprint("hash" + i, bytes(i + 1)))))
                .isEmpty();
    }
}
