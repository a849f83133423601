package dev.nightjar.internal.inprocess;

import static java.util.Objects.requireNonNull;

import dev.nightjar.admin.Visit;
import dev.nightjar.api.Client;
import dev.nightjar.api.ReasonCode;
import dev.nightjar.api.RefusedException;
import dev.nightjar.internal.loop.ClientEndpoint;
import dev.nightjar.internal.loop.Connection;
import dev.nightjar.internal.loop.Ending;
import dev.nightjar.internal.loop.EventLoop;
import dev.nightjar.internal.origin.Origin;
import dev.nightjar.internal.origin.SessionKind;
import dev.nightjar.internal.permissions.Permissions;
import dev.nightjar.internal.publish.PublishPolicy;
import dev.nightjar.internal.session.BrokerLoop;
import dev.nightjar.internal.session.Session;
import dev.nightjar.internal.session.SessionClient;
import dev.nightjar.internal.state.Command;
import dev.nightjar.mqtt.codec.Ack;
import dev.nightjar.mqtt.codec.Connect;
import dev.nightjar.mqtt.codec.DeliveryOptions;
import dev.nightjar.mqtt.codec.MessageView;
import dev.nightjar.mqtt.codec.PacketIds;
import dev.nightjar.mqtt.codec.PacketType;
import dev.nightjar.mqtt.codec.Reader;
import dev.nightjar.mqtt.codec.Subscription;
import dev.nightjar.mqtt.codec.Version;
import dev.nightjar.mqtt.codec.Writer;
import dev.nightjar.util.Text;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** Passes calls from the application's threads to a {@link Session} on its event loop, and passes deliveries back to a handler thread. */
final class InProcessConnection implements ClientEndpoint, SessionClient {
    private static final SocketAddress ADDRESS = InetSocketAddress.createUnresolved("in-process", 0);
    private static final Ending CLOSED = new Ending(false, ReasonCode.SUCCESS, "the client disconnected");
    private static final int QUEUED_REQUEST_BYTES = 1 << 20;
    private static final int QUEUED_DELIVERY_BYTES = 256 << 10;
    private static final int HANDED_OVER_AT_BYTES = 64 << 10;
    private static final int DELIVERY_HEAP_BYTES = 64;

    /** The application's side. All but {@link #onAck} are called on the handler executor, one at a time. */
    interface Listener {
        void onMessage(Delivery delivery);

        /** Takes the answer to a publish, on the event loop. */
        default void onAck(int ack) {}

        /** Called when everything that has come so far has been handled. */
        default void onCaughtUp() {}

        void onClosed();
    }

    /** Something to do with the session, on its event loop. */
    interface Request {
        /** Takes one step, and tells whether the request is finished. */
        boolean step(Session session);
    }

    /**
     * How to connect. The session of a feed never expires, and any other ends with its connection.
     *
     * @param shared whether many callers publish through it, so that no slow subscriber may pause it
     * @param batching wakes the event loop, so that the requests made until it runs go together
     */
    record Options(
            SessionKind kind, String name, int receiveMaximum, boolean shared, Executor batching, Executor handlers) {
        static Options ofNewSession(String name, boolean shared, Executor batching, Executor handlers) {
            return new Options(
                    SessionKind.IN_PROCESS, name + "/" + randomName(), PacketIds.COUNT, shared, batching, handlers);
        }
    }

    private final BrokerLoop brokerLoop;
    private final EventLoop loop;
    private final Options options;
    private final Listener listener;

    // Used only on the event loop.
    private @Nullable Connection connection;
    private @Nullable Session session;
    private ArrayDeque<Request> running = new ArrayDeque<>();
    private List<Delivery> gathered = new ArrayList<>();
    private long gatheredBytes;
    private long sentBytes;
    private long activeAtMillis;
    private int pauses;
    private boolean hasRoom = true;
    private boolean hasNewAcks;

    // Guarded by this.
    private ArrayDeque<Request> requests = new ArrayDeque<>();
    private Writer acks = new Writer();
    private List<Delivery> deliveries = new ArrayList<>();
    private final ArrayDeque<CompletableFuture<Void>> subscribing = new ArrayDeque<>();
    private long requestBytes;
    private long deliveryBytes;
    private boolean loopWoken;
    private boolean handlerRunning;
    private boolean handlerHasWork;

    private volatile @Nullable RefusedException closedBecause;

    InProcessConnection(BrokerLoop brokerLoop, Options options, Listener listener) {
        this.brokerLoop = brokerLoop;
        this.options = options;
        this.listener = listener;
        loop = brokerLoop.eventLoop();
    }

    static String randomName() {
        return UUID.randomUUID().toString().substring(24);
    }

    /** Opens the session without waiting for a request. */
    void open() {
        wakeLoop();
    }

    /** Queues a request that holds about so many bytes, and tells whether the connection was still open. The first one opens it. */
    synchronized boolean submit(Request request, long bytes) {
        if (!isClosed()) {
            requests.add(request);
            requestBytes += bytes;
            wakeLoop();
        }
        return !isClosed();
    }

    /** Subscribes, before whatever is submitted next. A refusal ends the connection. The result may complete on the event loop. */
    synchronized CompletableFuture<Void> subscribe(Subscription subscription) {
        var done = new CompletableFuture<Void>();
        if (submit(
                open -> open.subscribe(
                        List.of(subscription),
                        (codes, explanation) -> onSubscribed(done, codes[0] & 0xFF, explanation)),
                0)) {
            subscribing.add(done);
        } else {
            done.completeExceptionally(failure());
        }
        return done;
    }

    private void onSubscribed(CompletableFuture<Void> done, int code, @Nullable String explanation) {
        if (explanation != null) {
            requireNonNull(connection).end(Ending.byBroker(ReasonCode.of(code), explanation));
            return;
        }
        if (requireNonNull(connection).isEnding()) {
            return; // Closing fails every subscription that is still waiting.
        }
        synchronized (this) {
            subscribing.remove(); // Answers come in order.
        }
        done.complete(null);
    }

    void acknowledge(Delivery delivery) {
        if (delivery.qos() > 0) {
            queueAck(Ack.forPublish(delivery.qos(), delivery.packetId(), ReasonCode.SUCCESS));
        }
    }

    /** Passes on an acknowledgement, which does not wait behind requests. */
    synchronized void queueAck(int ack) {
        if (!isClosed()) {
            acks.u32(ack);
            wakeLoop();
        }
    }

    /** Ends the connection after the requests so far. */
    void disconnect() {
        submit(
                open -> {
                    requireNonNull(connection).end(CLOSED);
                    return true;
                },
                0);
    }

    /** Blocks while 1 MiB of requests waits for the event loop. */
    synchronized void awaitRoom() throws InterruptedException {
        while (requestBytes >= QUEUED_REQUEST_BYTES && !isClosed()) {
            wait();
        }
    }

    boolean isClosed() {
        return closedBecause != null;
    }

    /** Returns why the connection ended, once it has. */
    RefusedException failure() {
        return requireNonNull(closedBecause);
    }

    private synchronized void wakeLoop() {
        if (!loopWoken) {
            loopWoken = true;
            options.batching.execute(() -> loop.execute(this::onWoken));
        }
    }

    private void onWoken() {
        Writer newAcks;
        synchronized (this) {
            loopWoken = false;
            newAcks = acks;
            acks = new Writer();
            takeRequests();
        }
        activeAtMillis = loop.steadyMillis();
        Connection current = connection != null ? connection : connect();
        current.guarded(() -> {
            for (var in = new Reader().over(newAcks.data(), 0, newAcks.size()); in.hasMore(); ) {
                requireNonNull(session).acknowledge((int) in.u32());
            }
            runRequests();
        });
        brokerLoop.afterRequests();
    }

    private synchronized void takeRequests() {
        if (running.isEmpty() && !requests.isEmpty()) {
            running = requests;
            requests = new ArrayDeque<>();
            requestBytes = 0;
            notifyAll();
        }
    }

    private Connection connect() {
        Connection opened = brokerLoop.connections().open(this);
        connection = opened;
        if (brokerLoop.connections().isStopping()) {
            opened.end(Ending.SHUTDOWN);
            return opened;
        }
        boolean durable = options.kind.isConfigured();
        var origin = new Origin(opened.id(), options.kind.clientId(options.name), options.kind);
        var visit =
                new Visit(null, (InetSocketAddress) ADDRESS, Version.V5.level(), 0, !durable, false, Map.of(), "", 0);
        var command = new Command.OpenSession(
                origin, null, null, !durable, durable ? Connect.FOREVER : 0, options.receiveMaximum, true, null, visit);
        var client = new Client(origin.clientId(), null, null, ADDRESS, Version.V5.level(), null);
        brokerLoop.openSession(
                opened,
                new Session.Request(
                        command,
                        Permissions.trusted(client),
                        new PublishPolicy(PacketIds.COUNT, true, true, !options.shared)),
                this,
                open -> session = open);
        return opened;
    }

    private void runRequests() {
        while (pauses == 0 && !running.isEmpty()) {
            step();
        }
        synchronized (this) {
            if (running.isEmpty() && !requests.isEmpty()) {
                wakeLoop();
            }
        }
    }

    private void step() {
        if (running.element().step(requireNonNull(session))) {
            running.poll();
        }
    }

    @Override
    public void pause() {
        pauses++;
    }

    @Override
    public void resume() {
        pauses--;
        runRequests();
    }

    @Override
    public void finishRequests() {
        synchronized (this) {
            running.addAll(requests);
            requests.clear();
        }
        while (session != null && !running.isEmpty()) {
            step();
        }
    }

    @Override
    public void acknowledge(int ack) {
        if (Ack.answersPublish(ack)) {
            listener.onAck(ack);
            hasNewAcks = true;
        } else if (Ack.type(ack) == PacketType.PUBREL) {
            queueAck(Ack.of(PacketType.PUBCOMP, Ack.packetId(ack), ReasonCode.SUCCESS));
        }
    }

    @Override
    public boolean hasRoom() {
        return hasRoom;
    }

    @Override
    public Result send(
            MessageView message, DeliveryOptions delivery, int qos, int packetId, boolean duplicate, long position) {
        byte[] record = message.record();
        gathered.add(new Delivery(record, delivery, qos, packetId, loop.nowMillis()));
        gatheredBytes += DELIVERY_HEAP_BYTES + record.length;
        sentBytes += DELIVERY_HEAP_BYTES + record.length;
        requireNonNull(connection).markBusy();
        if (gatheredBytes >= HANDED_OVER_AT_BYTES) {
            flush();
        }
        return Result.SENT;
    }

    @Override
    public long sentBytes() {
        return sentBytes;
    }

    @Override
    public void flush() {
        if (gathered.isEmpty() && !hasNewAcks) {
            return;
        }
        synchronized (this) {
            deliveries.addAll(gathered);
            deliveryBytes += gatheredBytes;
            hasRoom = deliveryBytes < QUEUED_DELIVERY_BYTES;
            wakeHandler();
        }
        gathered = new ArrayList<>();
        gatheredBytes = 0;
        hasNewAcks = false;
        activeAtMillis = loop.steadyMillis();
    }

    private synchronized void wakeHandler() {
        handlerHasWork = true;
        if (!handlerRunning) {
            handlerRunning = true;
            options.handlers.execute(this::handle);
        }
    }

    private void handle() {
        while (true) {
            List<Delivery> taken;
            boolean closed;
            synchronized (this) {
                handlerRunning = handlerHasWork;
                if (!handlerHasWork) {
                    return;
                }
                if (deliveryBytes >= QUEUED_DELIVERY_BYTES) {
                    loop.execute(() -> requireNonNull(connection).guarded(() -> hasRoom = true));
                }
                handlerHasWork = false;
                closed = isClosed();
                taken = deliveries;
                deliveries = new ArrayList<>();
                deliveryBytes = 0;
            }
            taken.forEach(listener::onMessage);
            listener.onCaughtUp();
            if (closed) {
                listener.onClosed();
                return;
            }
        }
    }

    @Override
    public void onEnding(Ending why) {
        running.clear();
        pauses = Integer.MAX_VALUE / 2;
    }

    @Override
    public void onClosed(Ending why, boolean linger) {
        var failure = why.byBroker()
                ? new RefusedException(why.reason(), why.cause())
                : new RefusedException(ReasonCode.UNSPECIFIED_ERROR, "the connection ended");
        flush();
        List<CompletableFuture<Void>> unanswered;
        synchronized (this) {
            closedBecause = failure;
            requests.clear();
            unanswered = List.copyOf(subscribing);
            notifyAll();
            wakeHandler();
        }
        unanswered.forEach(done -> done.completeExceptionally(failure));
    }

    @Override
    public long activeAtMillis() {
        return activeAtMillis;
    }

    @Override
    public String describe() {
        return "the in-process client " + Text.quote(options.name);
    }
}
