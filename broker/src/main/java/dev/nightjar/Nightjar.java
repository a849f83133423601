package dev.nightjar;

import dev.nightjar.api.Discard;
import dev.nightjar.api.Feed;
import dev.nightjar.api.Limit;
import dev.nightjar.api.Message;
import dev.nightjar.api.Probe;
import dev.nightjar.api.RefusedException;
import dev.nightjar.api.ReplyTopic;
import dev.nightjar.api.Response;
import dev.nightjar.api.Sender;
import dev.nightjar.api.Subscriber;
import dev.nightjar.internal.connection.Acceptor;
import dev.nightjar.internal.connection.ListenerAccess;
import dev.nightjar.internal.inprocess.InProcessClients;
import dev.nightjar.internal.inprocess.InProcessSender;
import dev.nightjar.internal.network.ListenerConfig;
import dev.nightjar.internal.network.Transport;
import dev.nightjar.internal.session.Engine;
import dev.nightjar.internal.session.Settings;
import dev.nightjar.util.Text;
import io.netty.util.NetUtil;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A running MQTT broker. Any number can run in one JVM, and every method is thread-safe.
 *
 * <pre>{@code
 * try (var broker = Nightjar.builder().port(0).inMemory().start()) {
 *     broker.subscribe("sensors/#", message -> System.out.println(message.text()));
 *     broker.publish(Message.to("sensors/hall").payload("21.5").build()).join();
 * }
 * }</pre>
 */
public final class Nightjar implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Nightjar.class);
    private static final int WORKERS = 64;
    private static final int REVIEWERS = 8;

    private static final long STOP_SECONDS = 10;

    private final Threads threads = new Threads();
    private final ExecutorService workers = threads.pool("worker", WORKERS);
    private final ExecutorService reviewers = threads.pool("reviewer", REVIEWERS);
    private final ExecutorService handshakes =
            threads.pool("tls", Math.max(1, Runtime.getRuntime().availableProcessors() / 2));
    private final ExecutorService updater = threads.pool("definitions", 1);
    private final ExecutorService banWriter = threads.pool("bans", 1);
    private final ExecutorService handlers = Executors.newCachedThreadPool(threads.named("handler"));
    private final ExecutorService callbacks = threads.callbackPool();
    private final ScheduledExecutorService timeouts = threads.timer("timeout");
    private final ScheduledExecutorService announcer = threads.timer("sys");
    private final Transport transport;
    private final Engine engine;
    private final InProcessClients inProcess;
    private final InProcessSender sender;
    private final Admin admin;
    private final RunningBridges bridges;
    private final List<InetSocketAddress> addresses = new ArrayList<>();
    private final List<URI> uris = new ArrayList<>();
    private final Object closing = new Object();
    private volatile boolean closed;

    Nightjar(NightjarBuilder builder) {
        Settings settings =
                builder.settings(Threads.bounded(workers, WORKERS + builder.valueOf(Limit.WAITING_LOGINS)), reviewers);
        List<ListenerConfig> endpoints = builder.endpoints(
                new AutomaticBans(banWriter, bans -> admin().bans().addAutomatic(bans))::add);

        transport = new Transport(
                builder.threadCount(), threads.named("loop"), handshakes, settings.limit(Limit.PACKET_BYTES));
        try {
            engine = new Engine(
                    settings, transport.loopExecutors(), listener -> builder.openLog(settings, threads, listener));
        } catch (RuntimeException e) {
            transport.close();

            throw e;
        }
        inProcess = new InProcessClients(engine, handlers, timeouts);
        sender = inProcess.sender("program", false, Runnable::run, this::callBack);
        bridges = new RunningBridges(engine, transport, reviewers, sender, threads.named("bridge"));
        var definitions =
                new Definitions(engine, bridges, builder.configuredDefinitions(), builder.storedBridgeTls(), updater);
        admin = new Admin(engine, bridges, definitions, timeouts, announcer);
        try {
            transport.drive(Acceptor.forLoopsOf(engine));
            definitions.start();
            announceEvery(builder.systemTopicInterval());
            for (ListenerConfig listener : endpoints) {
                ListenerAccess access = listener.access();
                engine.registerPolicy(access.name(), access.policy(), access.userDatabase());
                InetSocketAddress address = transport.listen(listener);
                addresses.add(address);
                uris.add(uri(listener, address));
            }
        } catch (RuntimeException e) {
            close();
            throw e;
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // It ends with the timer.
    private void announceEvery(Duration interval) {
        if (!interval.isZero()) {
            var topics = new SystemTopics(interval, version());
            Runnable announce = () -> {
                try {
                    engine.updateSystemValues(topics.next(admin.figures()));
                } catch (RuntimeException e) {
                    LOG.debug("$SYS is left as it was", e);
                }
            };
            announcer.scheduleAtFixedRate(announce, 0, interval.toMillis(), TimeUnit.MILLISECONDS);
        }
    }

    /** Returns the library's version. */
    public static String version() {
        return Objects.requireNonNullElse(Nightjar.class.getPackage().getImplementationVersion(), "unpackaged");
    }

    /** Starts configuring a broker. */
    public static NightjarBuilder builder() {
        return new NightjarBuilder();
    }

    private static URI uri(ListenerConfig listener, InetSocketAddress address) {
        InetAddress host =
                address.getAddress().isAnyLocalAddress() ? InetAddress.getLoopbackAddress() : address.getAddress();
        return URI.create(listener.scheme() + "://"
                + NetUtil.toSocketAddressString(NetUtil.toAddressString(host), address.getPort())
                + (listener.origins() != null ? "/mqtt" : ""));
    }

    /** Returns where the first listener listens, with the port that it got. */
    public InetSocketAddress address() {
        return addresses.getFirst();
    }

    /** Returns where each listener listens. */
    public List<InetSocketAddress> addresses() {
        return List.copyOf(addresses);
    }

    /** Returns the port of the first listener. */
    public int port() {
        return address().getPort();
    }

    /** Returns the first listener's address as Java's MQTT clients take it, such as {@code tcp://127.0.0.1:1883}. */
    public URI uri() {
        return uris.getFirst();
    }

    /** Returns each listener's address, with the scheme {@code tcp}, {@code ssl}, {@code ws} or {@code wss}. */
    public List<URI> uris() {
        return List.copyOf(uris);
    }

    /**
     * Asks again about every connected client: the policy for its rules, and the authenticator whether it may stay. Call it
     * when either has changed.
     */
    public void reviewAccess() {
        engine.reviewAccess();
    }

    /**
     * Takes another builder's bridges and feeds in place of those that this broker was built with, and ignores its other settings.
     * Queues are kept, also of those that are gone, and what has not changed keeps running.
     */
    public void reconfigure(NightjarBuilder builder) {
        requireOpen();
        requireNotInHook("reconfigure");
        admin.definitions().reconfigure(builder.configuredDefinitions());
    }

    /**
     * Publishes a message. One thread's messages keep their order. Except inside a hook, the call blocks while 1 MiB of
     * earlier messages waits for the broker.
     *
     * @return completes when a client would get its acknowledgement (at QoS 0, once it is passed on), or with a {@link RefusedException}
     * @throws IllegalArgumentException if the topic or a property is not valid, or the message is too large
     */
    public CompletableFuture<Void> publish(Message message) {
        requireOpen();
        try {
            if (!transport.isOwnThread()) {
                sender.awaitRoom();
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return CompletableFuture.failedFuture(e);
        }
        return sender.publish(List.of(message)).thenAccept(receipts -> {
            if (receipts.getFirst().isFailure()) {
                throw RefusedException.of(receipts.getFirst());
            }
        });
    }

    /** Publishes a request, and returns the first reply. See {@link Sender#request}. */
    public CompletableFuture<Message> request(Message message, Duration timeout) {
        return request(message, 1, timeout)
                .thenApply(replies -> replies.getFirst().message());
    }

    /** Publishes a request, and gathers replies until there are so many or the time is up. See {@link Sender#request}. */
    public CompletableFuture<List<Response>> request(Message message, int replies, Duration timeout) {
        requireOpen();
        return sender.request(message, replies, timeout);
    }

    /** Publishes a request to a device that answers on a fixed topic, and returns the next reply there. See {@link Sender#request}. */
    public CompletableFuture<Message> request(Message message, ReplyTopic replyTopic, Duration timeout) {
        requireOpen();
        return sender.request(message, replyTopic, 1, timeout)
                .thenApply(replies -> replies.getFirst().message());
    }

    /**
     * Makes a sender, which lasts until it or the broker is closed.
     *
     * @param name the client id that its messages are said to come from
     * @param eventLoop completes the results, and hands the messages of one of its turns to the broker together
     */
    public Sender sender(String name, Executor eventLoop) {
        requireOpen();
        return inProcess.sender(name, true, eventLoop, eventLoop);
    }

    /** Opens a probe, whose messages are said to come from a client of this name. */
    public Probe probe(String name) {
        requireOpen();
        return inProcess.probe(name, this::callBack);
    }

    /** Opens a feed of the builder or of {@link Admin#definitions()}. Only one reader at a time should. */
    public Feed feed(String name) {
        requireOpen();
        if (admin.definitions().feeds().stream().noneMatch(feed -> feed.name().equals(name))) {
            throw new IllegalArgumentException("there is no feed " + Text.quote(name));
        }
        return inProcess.feed(name);
    }

    /** Returns the value of a limit in this broker. */
    public long limit(Limit limit) {
        return engine.settings().limit(limit);
    }

    /** Returns the way to look into this broker and to administer it. */
    public Admin admin() {
        return admin;
    }

    /**
     * Subscribes, and returns once the subscription is in effect. The handler gets the retained messages and then live
     * ones, one at a time on a thread where it may block. The filter may be a shared one.
     *
     * @throws IllegalArgumentException if the filter is not valid
     */
    public Subscriber subscribe(String filter, Consumer<Message> handler) {
        requireOpen();
        requireNotInHook("subscribe");
        return inProcess.subscribe(filter, handler);
    }

    /** Returns how many messages the broker has discarded since it started, by cause. */
    public Map<Discard, Long> discards() {
        return engine.discards().totals();
    }

    /** Returns the discards for one client id or shared filter, if it is among the 10,000 that had any most recently. */
    public Map<Discard, Long> discards(String clientId) {
        return engine.discards().of(clientId);
    }

    /** Disconnects the clients with 0x8B, commits what is open, and frees every port, file and thread. */
    @Override
    public void close() {
        requireNotInHook("close");
        synchronized (closing) {
            if (closed) {
                return;
            }
            closed = true;
            transport.stopListening();
            announcer.shutdownNow();
            bridges.close();
            inProcess.close();
            stopLoops();
            engine.log().close();
            transport.close();
            List.of(workers, reviewers, updater, banWriter, handshakes, timeouts)
                    .forEach(ExecutorService::shutdownNow);
            handlers.shutdown();
            callbacks.shutdown();
        }
        threads.awaitExit();
    }

    private void callBack(Runnable completion) {
        try {
            callbacks.execute(completion);
        } catch (RejectedExecutionException e) {
            completion.run(); // The last acknowledgements come while the broker closes.
        }
    }

    private void stopLoops() {
        try {
            engine.stop().orTimeout(STOP_SECONDS, TimeUnit.SECONDS).join();
        } catch (CompletionException e) {
            LOG.warn("Some connections did not end within {} s", STOP_SECONDS);
        }
    }

    private void requireOpen() {
        if (closed) {
            throw new IllegalStateException("the broker is closed");
        }
    }

    private void requireNotInHook(String method) {
        if (transport.isOwnThread()) {
            throw new IllegalStateException(method + " waits for the event loops, so a hook cannot call it");
        }
    }
}
