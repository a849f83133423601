package dev.nightjar.cluster.internal.replica;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.nightjar.internal.store.StoreUsage;
import dev.nightjar.internal.time.BrokerTime;
import dev.nightjar.mqtt.codec.Reader;
import org.junit.jupiter.api.Test;

class LogEntryTest {
    /** Recovery searches a torn log for whole entries, so a client must not be able to put chosen bytes there. */
    @Test
    void noPayloadAppearsInTheLogAsItWasSent() {
        byte[] body = "looks like an entry of the log".getBytes(UTF_8);
        var entry =
                new LogEntry(LogEntry.Kind.COMMANDS, "a", 1, 2, new StoreUsage(3, 4, 5), new BrokerTime(6, 7), body);
        byte[] stored = entry.toBytes();
        assertThat(stored).isNotEqualTo(entry.toBytes());
        assertThat(new String(stored, UTF_8)).doesNotContain("looks like");
        assertThat(LogEntry.of(Reader.of(stored))).usingRecursiveComparison().isEqualTo(entry);
    }
}
