package dev.nightjar.internal.state;

import java.util.List;

/**
 * The commands that a state machine has taken and not answered. A snapshot must hold them beside the store.
 *
 * @param deferred those that wait for a later commit's budget
 * @param awaitingClose those that wait for a connection to close
 */
public record PendingCommands(List<Command> deferred, List<Command> awaitingClose) {
    public static final PendingCommands NONE = new PendingCommands(List.of(), List.of());
}
