package dev.nightjar.cli.client;

import static java.util.Objects.requireNonNull;

import dev.nightjar.api.NightjarException;
import dev.nightjar.internal.network.ClientLoop;
import dev.nightjar.internal.network.RemoteAddress;
import dev.nightjar.mqtt.client.ClientSession;
import dev.nightjar.mqtt.codec.ConnAck;
import dev.nightjar.mqtt.codec.ConnectRequest;
import dev.nightjar.mqtt.codec.MessageView;
import dev.nightjar.mqtt.codec.SubAck;
import dev.nightjar.mqtt.codec.Subscription;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Lets a command's thread use a session that runs on the client loop. A failure is thrown at its next call. */
final class BlockingClient implements AutoCloseable {
    private final ClientLoop loop = new ClientLoop();
    private final OutboundQueue outbound = new OutboundQueue();
    private final InboundQueue inbound = new InboundQueue();
    private final byte[] disconnectProperties;
    private @Nullable ClientSession session;
    private @Nullable ConnAck connAck;
    private @Nullable SubAck subAck;
    private @Nullable String failure;
    private boolean ended;
    private boolean transferScheduled;
    private boolean reading = true;
    private long startNanos = System.nanoTime();
    private long timeoutNanos;

    /** The timeout applies once to connecting, and once more to everything after that. */
    BlockingClient(RemoteAddress remote, ConnectRequest connect, byte[] disconnectProperties, double timeoutSeconds) {
        timeoutNanos = (long) (timeoutSeconds * 1e9);
        this.disconnectProperties = disconnectProperties;
        loop.connect(remote, connect, opened -> update(() -> session = opened), new SessionListener());
        try {
            if (!await(() -> connAck != null)) {
                throw new TimedOutException("the broker did not answer in time");
            }
        } catch (NightjarException e) {
            loop.close();
            throw e;
        }
        startNanos = System.nanoTime();
    }

    ConnAck connAck() {
        return requireNonNull(connAck);
    }

    /** Returns once the broker has answered, and throws if it refused any filter. */
    void subscribe(List<Subscription> requests, byte[] properties) {
        onLoop(open -> open.subscribe(requests, properties));
        List<String> refusals =
                await(() -> subAck != null) ? requireNonNull(subAck).refusals(requests) : List.of();
        if (!refusals.isEmpty()) {
            throw new NightjarException(String.join("; ", refusals));
        }
    }

    /** Queues a message, and blocks while the queue is full. */
    synchronized void publish(MessageView message) {
        await(outbound::hasRoom);
        outbound.add(message);
        scheduleTransfer();
    }

    synchronized Optional<String> takeRefusal() {
        return outbound.takeRefusal();
    }

    void throwIfRefused() {
        takeRefusal().ifPresent(why -> {
            throw new NightjarException(why);
        });
    }

    synchronized boolean hadNoSubscribers() {
        return outbound.hadNoSubscribers();
    }

    /** Waits until every message is sent and acknowledged. */
    void flush() {
        await(outbound::isFlushed);
    }

    /** Waits for messages, and returns none after the timeout. */
    synchronized List<InboundQueue.Delivery> receive(long max) {
        if (nanosLeft() <= 0 || !await(() -> !inbound.isEmpty())) {
            return List.of();
        }
        scheduleTransfer();
        return inbound.take(max);
    }

    void acknowledge(List<InboundQueue.Delivery> handled) {
        onLoop(open -> handled.forEach(delivery -> open.acknowledge(delivery.ack())));
    }

    long nanosLeft() {
        return timeoutNanos - (System.nanoTime() - startNanos);
    }

    /** Returns false if the timeout comes first. */
    private synchronized boolean await(BooleanSupplier condition) {
        while (!condition.getAsBoolean()) {
            if (ended) {
                String why = Objects.requireNonNullElse(failure, "the connection has ended");
                throw new ConnectionLostException(
                        why, Optional.ofNullable(session).flatMap(ClientSession::endReason));
            }
            if (nanosLeft() <= 0) {
                return false;
            }
            try {
                TimeUnit.NANOSECONDS.timedWait(this, nanosLeft());
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                throw new NightjarException("interrupted", e);
            }
        }
        return true;
    }

    private synchronized void update(Runnable change) {
        change.run();
        notifyAll();
    }

    private void onLoop(Consumer<ClientSession> action) {
        loop.executor().execute(() -> action.accept(requireNonNull(session)));
    }

    private void scheduleTransfer() {
        if (!transferScheduled) {
            transferScheduled = true;
            loop.executor().execute(() -> update(this::transfer));
        }
    }

    /** Sends what is queued, and stops reading the socket while the inbound queue is full. */
    private void transfer() {
        transferScheduled = false;
        outbound.sendTo(requireNonNull(session));
        // An acknowledgement that the command waits for may be behind the deliveries in the socket.
        boolean wanted = inbound.hasRoom() || !outbound.isFlushed() || subAck == null;
        if (wanted != reading) {
            reading = wanted;
            session.setReading(wanted);
        }
    }

    /** Sends what is queued and disconnects. Throws if the connection failed before that was done. */
    @Override
    public void close() {
        try {
            flush();
            timeoutNanos = Long.MAX_VALUE;
            onLoop(open -> open.disconnect(disconnectProperties));
            await(() -> ended && failure == null);
        } finally {
            loop.close();
        }
    }

    /** Messages and acknowledgements wake the command only in {@link #onProgress}, once for each read. */
    private final class SessionListener implements ClientSession.Listener {
        @Override
        public void onWelcome(ConnAck answer) {
            update(() -> connAck = answer);
        }

        @Override
        public void onMessage(MessageView message, int ack) {
            synchronized (BlockingClient.this) {
                inbound.add(message, ack);
            }
        }

        @Override
        public void onSubscribed(SubAck answer) {
            update(() -> subAck = answer);
        }

        @Override
        public void onPublished(int ack) {
            synchronized (BlockingClient.this) {
                outbound.onAck(ack);
            }
        }

        @Override
        public void onProgress() {
            update(BlockingClient.this::transfer);
        }

        @Override
        public void onEnd(@Nullable String why) {
            update(() -> {
                ended = true;
                failure = why;
            });
        }
    }
}
