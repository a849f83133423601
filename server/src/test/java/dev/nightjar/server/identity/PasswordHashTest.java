package dev.nightjar.server.identity;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.Base64;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PasswordHashTest {
    private static final String SALT_AND_HASH =
            "$AAAAAAAAAAAAAAAA$" + Base64.getEncoder().encodeToString(new byte[64]);

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {"$7$%d | 10000000", "$argon2id$v=19$m=%d,t=1,p=1 | 1048576"})
    void aCostIsLimited(String head, int max) {
        assertThat(PasswordHash.parse(head.formatted(max) + SALT_AND_HASH)).isNotNull();
        assertThatThrownBy(() -> PasswordHash.parse(head.formatted(max + 1) + SALT_AND_HASH))
                .hasMessage("its cost must be from 1 to " + max);
    }
}
