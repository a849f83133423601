package dev.nightjar.internal.loop;

import dev.nightjar.internal.origin.Origin;
import dev.nightjar.internal.state.Command;
import dev.nightjar.mqtt.codec.MessageView;
import dev.nightjar.mqtt.codec.Writer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.ObjLongConsumer;
import org.jspecify.annotations.Nullable;

/** The commands that one loop has for the commit log in this turn. They are submitted together. */
public final class CommandBuffer {
    private static final int COMMAND_BYTES = 128;
    private static final int LARGE_BYTES = 512 << 10;

    private final ByteGate toLog;
    private final ObjLongConsumer<List<Command>> log;
    private final BatchBuilder messages = new BatchBuilder();
    private final Writer packetIds = new Writer();
    private List<Command> commands = new ArrayList<>();
    private long bytes;

    public CommandBuffer(ByteGate toLog, ObjLongConsumer<List<Command>> log) {
        this.toLog = toLog;
        this.log = log;
    }

    /** Adds a command that holds about so many bytes of a client's data. */
    public void add(Command command, long size) {
        closeBatch();
        append(command, size);
    }

    private void append(Command command, long size) {
        commands.add(command);
        bytes += COMMAND_BYTES + size;
        toLog.enter(COMMAND_BYTES + size);
    }

    /** Adds a message, and tells whether it begins a new {@link Command.Publish}, which will have an answer of its own. */
    public boolean publish(Origin sender, MessageView message, int packetId) {
        boolean begins = !messages.continuesWith(sender, message);
        if (begins) {
            closeBatch();
        }
        messages.add(sender, message);
        packetIds.u16(packetId);
        if (messages.isFull()) {
            closeBatch(); // The gate must know of a large message before it lets the next one pass.
        }
        return begins;
    }

    /** Returns the newest command, which can still be added to because it has not been submitted. */
    @Nullable
    Command last() {
        return commands.isEmpty() || !messages.isEmpty() ? null : commands.getLast();
    }

    private void closeBatch() {
        if (!messages.isEmpty()) {
            var command = new Command.Publish(messages.take(), packetIds.toBytes());
            packetIds.clear();
            append(command, command.batch().records().length);
        }
    }

    /** Tells whether the log should get the commands before the turn ends, while their bytes are in the processor's cache. */
    public boolean isLarge() {
        return bytes >= LARGE_BYTES;
    }

    public void submit() {
        closeBatch();
        if (!commands.isEmpty()) {
            log.accept(commands, bytes);
            commands = new ArrayList<>();
            bytes = 0;
        }
    }
}
