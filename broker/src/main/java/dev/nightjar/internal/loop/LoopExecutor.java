package dev.nightjar.internal.loop;

import java.util.concurrent.Executor;

/** The thread of one event loop. It runs tasks one at a time and in order. */
public interface LoopExecutor extends Executor {
    /** Runs a task once the sockets have had a turn. A thread that serves none need not wait. */
    default void executeAfterIo(Runnable task) {
        execute(task);
    }
}
