package dev.nightjar.internal.session;

import dev.nightjar.internal.origin.Origin;
import dev.nightjar.internal.state.Command;
import dev.nightjar.mqtt.codec.MessageView;
import dev.nightjar.mqtt.codec.Writer;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What one loop has for the commit log in this turn. */
final class Commands {
    private static final int COMMAND_BYTES = 128;
    private static final int LARGE_BYTES = 512 << 10;

    private final Engine engine;
    private final BurstBuilder burst = new BurstBuilder();
    private final Writer packetIds = new Writer();
    private List<Command> batch = new ArrayList<>();
    private long bytes;

    Commands(Engine engine) {
        this.engine = engine;
    }

    /** Adds a command that holds about so many bytes of a client's data. */
    void add(Command command, long size) {
        closeBurst();
        append(command, size);
    }

    private void append(Command command, long size) {
        batch.add(command);
        bytes += COMMAND_BYTES + size;
        engine.toLog.enter(COMMAND_BYTES + size);
    }

    /** Adds a message, and tells whether it begins a new {@link Command.Publish}, which will have its own answer. */
    boolean publish(Origin sender, MessageView message, int packetId) {
        boolean begins = !burst.continuesWith(sender, message);
        if (begins) {
            closeBurst();
        }
        burst.add(sender, message);
        packetIds.u16(packetId);
        return begins;
    }

    /** Returns the newest command, which may still grow because it has not been submitted. */
    @Nullable
    Command last() {
        return batch.isEmpty() || !burst.isEmpty() ? null : batch.get(batch.size() - 1);
    }

    private void closeBurst() {
        if (!burst.isEmpty()) {
            var command = new Command.Publish(burst.take(), packetIds.toBytes());
            packetIds.clear();
            append(command, command.batch().records().length);
        }
    }

    /** Tells whether the log should get the commands before the turn ends, while their bytes are in the processor's cache. */
    boolean isLarge() {
        return bytes >= LARGE_BYTES;
    }

    void submit() {
        closeBurst();
        if (!batch.isEmpty()) {
            engine.log().submit(batch, bytes);
            batch = new ArrayList<>();
            bytes = 0;
        }
    }
}
