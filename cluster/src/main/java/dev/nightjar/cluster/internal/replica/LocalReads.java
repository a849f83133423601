package dev.nightjar.cluster.internal.replica;

import dev.nightjar.internal.commitlog.CommitLog;
import dev.nightjar.internal.origin.Origin;
import dev.nightjar.internal.state.Command;
import dev.nightjar.internal.state.Effect;
import dev.nightjar.internal.state.StateMachine;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLong;

/** The reads of queues that wait for this node's own replica. They change nothing, and so need no entry in the log. */
final class LocalReads {
    private final ConcurrentLinkedQueue<Command.ReadQueue> reads = new ConcurrentLinkedQueue<>();
    private final AtomicLong submittedBytes = new AtomicLong();

    /** Keeps the reads among some commands, and returns the rest. If there is none, it keeps their count of bytes too. */
    List<Command> takeFrom(List<Command> commands, long bytes) {
        var rest = new ArrayList<Command>(commands.size());
        for (Command command : commands) {
            if (command instanceof Command.ReadQueue read) {
                reads.add(read);
            } else {
                rest.add(command);
            }
        }
        submittedBytes.addAndGet(rest.isEmpty() ? bytes : 0);
        return rest;
    }

    boolean isEmpty() {
        return reads.isEmpty() && submittedBytes.get() == 0;
    }

    /** Answers the reads. Without a node epoch their connections have ended, and they are dropped. */
    void answer(StateMachine machine, int nodeEpoch, CommitLog.Listener listener) {
        var pages = new ArrayList<Effect>();
        for (Command.ReadQueue read; (read = reads.poll()) != null; ) {
            Origin origin = read.origin();
            if (nodeEpoch != 0) {
                long connection = Origin.withNodeEpoch(origin.connection(), nodeEpoch);
                var inLog = new Origin(connection, origin.clientId(), origin.kind());
                pages.add(machine.read(new Command.ReadQueue(inLog, read.from())));
            }
        }
        listener.committed(pages, submittedBytes.getAndSet(0));
    }
}
