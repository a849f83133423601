package dev.nightjar.util;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class BackoffTest {
    @Test
    void waitsDoubleUpToTheLimitAndStartAgainAfterAReset() {
        var backoff = new Backoff(100, 400);
        for (long ceiling : new long[] {100, 200, 400, 400}) {
            assertThat(backoff.nextMillis()).isBetween(ceiling / 2, ceiling);
        }
        backoff.reset();
        assertThat(backoff.nextMillis()).isBetween(50L, 100L);
    }
}
