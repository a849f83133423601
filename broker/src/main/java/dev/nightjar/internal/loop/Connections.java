package dev.nightjar.internal.loop;

import dev.nightjar.internal.origin.Origin;
import dev.nightjar.mqtt.io.BufferPool;
import dev.nightjar.mqtt.io.MemoryBudget;
import dev.nightjar.mqtt.topic.SubscriptionIndex;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The connections of one event loop. It flushes the busy ones, and takes memory back from them when it runs out. */
public final class Connections implements Connection.Registry {
    /** The low bits of a connection's id are the number of its loop. */
    private static final int LOOP_BITS = Integer.numberOfTrailingZeros(SubscriptionIndex.PARTITIONS);

    /** An idle client may hold a few bytes of a ping or an acknowledgement at any moment, and is not stuck for that. */
    private static final long STUCK_BYTES = 1024;

    private static final long STUCK_MILLIS = 500;

    /** Among connections that have been quiet for less than about this long, size alone decides which gives memory back. */
    private static final long BUSY_MILLIS = 10;

    private final int loopNumber;
    private final EventLoop loop;
    private final CommandBuffer commands;
    private final BufferPool buffers;
    private final MemoryBudget memory;
    private final AtomicLong countOnAllLoops;
    private final Map<Long, Connection> bySerial = new HashMap<>();
    private final List<Connection> busy = new ArrayList<>();
    private long serial;
    private long gatheredBytes;
    private @Nullable CompletableFuture<Void> stopped;

    public Connections(
            int loopNumber, EventLoop loop, CommandBuffer commands, BufferPool buffers, AtomicLong countOnAllLoops) {
        this.loopNumber = loopNumber;
        this.loop = loop;
        this.commands = commands;
        this.buffers = buffers;
        this.countOnAllLoops = countOnAllLoops;
        memory = buffers.memory();
    }

    public static int loopNumberOf(long connectionId) {
        return (int) connectionId & (SubscriptionIndex.PARTITIONS - 1);
    }

    public long nextId() {
        return ++serial << LOOP_BITS | loopNumber;
    }

    /** Adds a connection. The caller must end it at once if the loop {@link #isStopping()}. */
    public Connection open(ClientEndpoint endpoint) {
        loop.beginTurn();
        var connection = new Connection(nextId(), loop, this, commands, endpoint);
        bySerial.put(serial, connection);
        countOnAllLoops.incrementAndGet();
        return connection;
    }

    public @Nullable Connection find(long id) {
        return loopNumberOf(id) == loopNumber ? bySerial.get(Origin.withoutNodeEpoch(id) >>> LOOP_BITS) : null;
    }

    @Override
    public void onBusy(Connection connection) {
        busy.add(connection);
    }

    @Override
    public void onClosed(Connection connection) {
        bySerial.remove(connection.id() >>> LOOP_BITS);
        countOnAllLoops.decrementAndGet();
    }

    /** Counts output that waits for the end of the turn. If that is more than the buffer pool should lend, it is written early. */
    public void onOutputGathered(int bytes) {
        gatheredBytes += bytes;
        if (gatheredBytes > buffers.gatherLimit()) {
            gatheredBytes = 0;
            busy.forEach(connection -> connection.endpoint().flush());
        }
    }

    /** Finishes the turn of each busy connection. The task runs before each is flushed. */
    public void endTurn(Runnable beforeFlush) {
        try {
            // Finishing one may make others busy, which lengthens the list.
            for (int i = 0; i < busy.size(); i++) {
                busy.get(i).endTurn();
                beforeFlush.run();
                busy.get(i).endpoint().endTurn();
                reclaimMemory();
            }
        } finally {
            busy.clear();
            gatheredBytes = 0;
        }
        if (stopped != null && bySerial.isEmpty()) {
            stopped.complete(null);
        }
    }

    /** If memory is exhausted, takes it back: first from stuck connections, then from those that hold the most and have been quiet the longest. */
    public void reclaimMemory() {
        if (memory.isExhausted()) {
            Iterator<Connection> candidates = bySerial.values().stream()
                    .filter(connection -> connection.heldBytes() > 0)
                    .sorted(Comparator.comparing(this::isStuck)
                            .thenComparingLong(this::weightedHeldBytes)
                            .reversed())
                    .iterator();
            while (candidates.hasNext() && !memory.isRelieved()) {
                candidates.next().releaseMemory();
            }
        }
    }

    public boolean isAnyStuck() {
        return bySerial.values().stream().anyMatch(this::isStuck);
    }

    private boolean isStuck(Connection connection) {
        return connection.heldBytes() >= STUCK_BYTES
                && (quietMillis(connection) >= STUCK_MILLIS || connection.isStalled());
    }

    private long weightedHeldBytes(Connection connection) {
        return connection.heldBytes() * (BUSY_MILLIS + Math.min(quietMillis(connection), STUCK_MILLIS));
    }

    private long quietMillis(Connection connection) {
        return loop.steadyMillis() - connection.endpoint().activeAtMillis();
    }

    /** Does something to the endpoint of every connection. */
    public void forEachEndpoint(Consumer<ClientEndpoint> action) {
        List.copyOf(bySerial.values())
                .forEach(connection -> connection.guarded(() -> action.accept(connection.endpoint())));
    }

    public void abortAll(Ending why) {
        List.copyOf(bySerial.values()).forEach(connection -> connection.abort(why));
    }

    /** Ends every connection with 0x8B. The result completes when the last has closed its session. Any thread may call this. */
    public CompletableFuture<Void> stop() {
        var done = new CompletableFuture<Void>();
        loop.execute(() -> {
            stopped = done;
            List.copyOf(bySerial.values()).forEach(connection -> connection.finishAndEnd(Ending.SHUTDOWN));
        });
        return done;
    }

    public boolean isStopping() {
        return stopped != null;
    }

    /** Tells whether the loop is stopping, and no loop has a connection left. */
    public boolean haveAllStopped() {
        return stopped != null && countOnAllLoops.get() == 0;
    }
}
