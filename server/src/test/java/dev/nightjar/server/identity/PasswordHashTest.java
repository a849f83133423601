package dev.nightjar.server.identity;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.nightjar.api.PasswordHash;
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

    /** The vectors are from Python's hashlib and crypt, and the third password is longer than a block. */
    @ParameterizedTest
    @CsvSource({
        "pw, $2b$04$abcdefghijklmnopqrstuuyvPXIbu7xe6/CED2DzX8z6Si09MlzlW",
        "pw, $salted-sha$c2FsdA==$IbrtlJtxbEnL99j+eUEvHcEEdFZQoyCBrgvguWeut/M=",
        "pppppppppppppppppppppppppppppppppppppppppppppppppppppppppppppppppppppppppppppppppppppppppppppppppppppppppppppppppppppppppppppppppp, $7$3$c2FsdA==$gvDDI7bSI711biaTJu38yUbxRG8k+3eoX0N0apGykQmRiqBhrl06fLu9CKHhpEc26p8O3mLH374DQj83d4+Khw=="
    })
    void aHashFromElsewhereMatchesOnlyItsPassword(String password, String hash) throws InterruptedException {
        assertThat(PasswordHash.parse(hash).matches(password.getBytes(UTF_8))).isTrue();
        assertThat(PasswordHash.parse(hash).matches(("x" + password).getBytes(UTF_8)))
                .isFalse();
    }
}
