package dev.nightjar.api;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class Pbkdf2Test {
    @Test
    void aPasswordIsHashedAsItsBytesEvenIfTheyAreNotText() {
        assertThat(Pbkdf2.derive(512, new byte[] {(byte) 0xFF}, new byte[] {1}, 3))
                .asHexString()
                .isEqualToIgnoringCase(
                        "60b75af47403218bc7c7a002d2a7c5318a7dcdfe028851796704e99479bca812d37518250b1b948cf9df048b363544da3290f9e593157c1ed5505c917a481049");
    }
}
