package dev.nightjar.log;

import dev.nightjar.state.Command;
import dev.nightjar.state.Effect;
import java.util.List;

/** Orders commands, commits them in groups, and releases their effects only once they are safe. */
public interface CommitLog extends AutoCloseable {
    /** Takes what one loop gathered in one turn, without blocking. The bytes are handed back with the effects. */
    void submit(List<Command> commands, long bytes);

    /** Commits what has been submitted, and closes the store. */
    @Override
    void close();

    /** Receives effects in the order of the log. */
    @FunctionalInterface
    interface Listener {
        void committed(List<Effect> effects, long bytes);
    }
}
