package dev.nightjar;

import dev.nightjar.admin.Ban;
import dev.nightjar.api.NightjarException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Takes bans from the event loops and stores them in batches, since every change of the bans has each connection checked. */
final class AutomaticBans {
    private static final Logger LOG = LoggerFactory.getLogger(AutomaticBans.class);
    private static final int MOST_WAITING = 10_000;

    private final BlockingQueue<Ban> waiting = new LinkedBlockingQueue<>(MOST_WAITING);
    private final Executor thread;
    private final Consumer<List<Ban>> store;

    AutomaticBans(Executor thread, Consumer<List<Ban>> store) {
        this.thread = thread;
        this.store = store;
    }

    /** A ban that finds no room is dropped. If its client goes on flapping, it gets another. */
    void add(Ban ban) {
        if (waiting.offer(ban)) {
            thread.execute(this::storeWaiting);
        }
    }

    private void storeWaiting() {
        var batch = new ArrayList<Ban>();
        try {
            if (waiting.drainTo(batch) > 0) {
                store.accept(batch);
            }
        } catch (NightjarException e) {
            LOG.warn("{} flapping clients could not be banned: {}", batch.size(), e.getMessage());
        }
    }
}
