package dev.nightjar.internal.network;

import dev.nightjar.mqtt.client.ClientSession;
import dev.nightjar.mqtt.codec.Connect;
import dev.nightjar.mqtt.codec.ConnectRequest;
import dev.nightjar.mqtt.io.BufferPool;
import dev.nightjar.mqtt.io.MemoryBudget;
import io.netty.util.concurrent.FastThreadLocalThread;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;

/** One thread that runs any number of client sessions. */
public final class ClientLoop implements AutoCloseable {
    private final Transport transport;
    private final BufferPool buffers = new BufferPool(
            new MemoryBudget(new AtomicLong(), Runtime.getRuntime().maxMemory(), 1));
    private final List<ClientSession> sessions = new ArrayList<>();

    public ClientLoop() {
        transport = new Transport(
                1,
                task -> {
                    var thread = new FastThreadLocalThread(task, "nightjar-client");
                    thread.setDaemon(true);
                    return thread;
                },
                Runnable::run,
                Connect.LARGEST_PACKET);
        every(Duration.ofSeconds(1), () -> sessions.forEach(ClientSession::tick));
    }

    public ScheduledExecutorService executor() {
        return transport.executor(0);
    }

    @SuppressWarnings("FutureReturnValueIgnored") // It ends with the loop.
    public void every(Duration interval, Runnable task) {
        executor().scheduleWithFixedDelay(task, interval.toNanos(), interval.toNanos(), TimeUnit.NANOSECONDS);
    }

    /** Connects, looking the host up on the caller's thread. The session is handed over before the listener hears anything. */
    public void connect(
            RemoteAddress remote,
            ConnectRequest connect,
            Consumer<ClientSession> opened,
            ClientSession.Listener listener) {
        transport
                .dial(0, remote, Runnable::run)
                .open(
                        link -> {
                            var session = new ClientSession(link, connect, executor(), buffers, listener);
                            sessions.add(session);
                            opened.accept(session);
                            return session;
                        },
                        why -> listener.onEnd("cannot connect to " + remote + ": " + why));
    }

    @Override
    public void close() {
        transport.close();
    }
}
