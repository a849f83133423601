package dev.nightjar.internal.state;

import static java.util.Objects.requireNonNull;

import java.util.ArrayDeque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The commands that a commit had no budget for. None has been answered, so they need not survive a crash. Each client's keep
 * their order, and clients take turns.
 */
final class DeferredCommands {
    private static final int COMMAND_BYTES = 128;
    private static final int SUBSCRIPTION_BYTES = 256;

    /** Applies what it can of a command, and returns the rest or null. */
    interface Attempt {
        @Nullable
        Command apply(Command command);
    }

    private final Map<Object, ArrayDeque<Command>> queues = new LinkedHashMap<>();
    private final Attempt attempt;
    private long bytes;

    DeferredCommands(Attempt attempt) {
        this.attempt = attempt;
    }

    boolean isEmpty() {
        return queues.isEmpty();
    }

    /** Returns about how much heap the commands take. */
    long bytes() {
        return bytes;
    }

    /** Attempts a new command, unless an earlier one of its client waits. */
    void applyOrDefer(Command command) {
        Command rest = !queues.isEmpty() && queues.containsKey(keyOf(command)) ? command : attempt.apply(command);
        if (rest != null) {
            addLast(rest);
        }
    }

    void addLast(Command command) {
        queue(command).addLast(command);
        bytes += bytesOf(command);
    }

    /** Puts a command before the others of its client. */
    void addFirst(Command command) {
        queue(command).addFirst(command);
        bytes += bytesOf(command);
    }

    private ArrayDeque<Command> queue(Command command) {
        return queues.computeIfAbsent(keyOf(command), _ -> new ArrayDeque<>(2));
    }

    /** A client's commands share a queue. One-way commands and the broker's own each get a queue to themselves. */
    private static Object keyOf(Command command) {
        return command instanceof Command.OfConnection ofConnection && !(ofConnection instanceof Command.OneWay)
                ? ofConnection.origin().clientId()
                : command;
    }

    /** Gives each client a turn. Those that made progress go to the back. */
    void resume() {
        for (Object key : List.copyOf(queues.keySet())) {
            ArrayDeque<Command> queue = requireNonNull(queues.get(key));
            if (advance(queue)) {
                queues.remove(key);
                if (!queue.isEmpty()) {
                    queues.put(key, queue);
                }
            }
        }
    }

    private boolean advance(ArrayDeque<Command> queue) {
        boolean advanced = false;
        for (Command next; (next = queue.poll()) != null; advanced = true) {
            bytes -= bytesOf(next);
            Command rest = attempt.apply(next);
            if (rest != null) {
                addFirst(rest);
                return advanced || !rest.equals(next);
            }
        }
        return advanced;
    }

    void removeIf(Predicate<Command> unwanted) {
        queues.values().forEach(queue -> queue.removeIf(unwanted));
        queues.values().removeIf(ArrayDeque::isEmpty);
        bytes = all().stream().mapToLong(DeferredCommands::bytesOf).sum();
    }

    List<Command> all() {
        return queues.values().stream().flatMap(ArrayDeque::stream).toList();
    }

    private static long bytesOf(Command command) {
        return switch (command) {
            case Command.PublishRest rest -> bytesOf(rest.publish());
            case Command.Publish publish -> COMMAND_BYTES + publish.batch().records().length;
            case Command.OpenSession open
            when open.will() != null -> COMMAND_BYTES + open.will().record().length;
            case Command.AddSubscriptions add ->
                COMMAND_BYTES + (long) SUBSCRIPTION_BYTES * add.subscriptions().size();
            case Command.RemoveSubscriptions remove ->
                COMMAND_BYTES + (long) SUBSCRIPTION_BYTES * remove.filters().size();
            case Command.ChangeRegistry change -> COMMAND_BYTES + change.bytes();
            default -> COMMAND_BYTES;
        };
    }
}
