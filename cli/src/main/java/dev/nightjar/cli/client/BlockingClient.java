package dev.nightjar.cli.client;

import static java.util.Objects.requireNonNull;

import dev.nightjar.api.Message;
import dev.nightjar.api.NightjarException;
import dev.nightjar.api.ReasonCode;
import dev.nightjar.internal.network.ClientLoop;
import dev.nightjar.internal.network.RemoteAddress;
import dev.nightjar.mqtt.client.ClientSession;
import dev.nightjar.mqtt.codec.Ack;
import dev.nightjar.mqtt.codec.ConnAck;
import dev.nightjar.mqtt.codec.ConnectRequest;
import dev.nightjar.mqtt.codec.MessageView;
import dev.nightjar.mqtt.codec.Messages;
import dev.nightjar.mqtt.codec.SubAck;
import dev.nightjar.mqtt.codec.Subscription;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** Lets a command's thread use a client session. Failures are thrown at that thread's next call. */
final class BlockingClient implements AutoCloseable {
    private static final int WAITING_BYTES = 4 << 20;
    private static final int MESSAGE_BYTES = 256;

    record Delivery(Message message, List<Integer> subscriptionIds, int ack, int bytes) {}

    private final ClientLoop loop = new ClientLoop();
    private final byte[] farewellProperties;
    private final Object lock = new Object();
    private final ArrayDeque<MessageView> unsent = new ArrayDeque<>();
    private final ArrayDeque<Delivery> received = new ArrayDeque<>();
    private @Nullable ClientSession session;
    private @Nullable ConnAck connAck;
    private @Nullable SubAck suback;
    private @Nullable String refusal;
    private @Nullable String failure;
    private boolean ended;
    private volatile boolean unheard;
    private boolean pumping;
    private boolean reading = true;
    private long unsentBytes;
    private long receivedBytes;
    private long unacknowledged;
    private long waitedFromNanos = System.nanoTime();
    private long longestWaitNanos;

    BlockingClient(RemoteAddress remote, ConnectRequest connect, byte[] farewellProperties, double seconds) {
        longestWaitNanos = (long) (seconds * 1e9);
        this.farewellProperties = farewellProperties;
        loop.connect(remote, connect, opened -> update(() -> session = opened), new Hearing());
        try {
            if (!await(() -> connAck != null)) {
                throw new TimedOutException("the broker did not answer in time");
            }
        } catch (NightjarException e) {
            loop.close();
            throw e;
        }
        waitedFromNanos = System.nanoTime();
    }

    ConnAck connAck() {
        return requireNonNull(connAck);
    }

    /** Returns once the broker has answered, and throws if it refused any filter. */
    void subscribe(List<Subscription> requests, byte[] properties) {
        loop.executor().execute(() -> requireNonNull(session).subscribe(requests, properties));
        List<String> refusals =
                await(() -> suback != null) ? requireNonNull(suback).refusals(requests) : List.of();
        if (!refusals.isEmpty()) {
            throw new NightjarException(String.join("; ", refusals));
        }
    }

    /** Queues a message, first waiting while many are queued. */
    void publish(MessageView message) {
        synchronized (lock) {
            await(() -> unsentBytes < WAITING_BYTES);
            unsent.add(message);
            unsentBytes += MESSAGE_BYTES + message.end();
            pumpSoon();
        }
    }

    /** Returns why the broker refused a message, if it did since the last call. */
    Optional<String> takeRefusal() {
        synchronized (lock) {
            String taken = refusal;
            refusal = null;
            return Optional.ofNullable(taken);
        }
    }

    void throwIfRefused() {
        takeRefusal().ifPresent(why -> {
            throw new NightjarException(why);
        });
    }

    /** Tells whether the broker said of the latest message that nobody subscribes. */
    boolean hadNoSubscribers() {
        return unheard;
    }

    /** Waits until every message is sent and acknowledged. */
    void flush() {
        await(this::isFlushed);
    }

    private boolean isFlushed() {
        return unsent.isEmpty() && unacknowledged == 0;
    }

    /** Waits for messages, and returns none once the time is up. */
    List<Delivery> receive(long max) {
        var batch = new ArrayList<Delivery>();
        synchronized (lock) {
            if (nanosLeft() > 0 && await(() -> !received.isEmpty())) {
                while (batch.size() < max && !received.isEmpty()) {
                    batch.add(received.element());
                    receivedBytes -= received.remove().bytes;
                }
                pumpSoon();
            }
        }
        return batch;
    }

    void acknowledge(List<Delivery> handled) {
        loop.executor()
                .execute(() ->
                        handled.forEach(delivery -> requireNonNull(session).acknowledge(delivery.ack)));
    }

    long nanosLeft() {
        return longestWaitNanos - (System.nanoTime() - waitedFromNanos);
    }

    /** Returns false if the time is up first. */
    private boolean await(BooleanSupplier condition) {
        synchronized (lock) {
            while (!condition.getAsBoolean()) {
                if (ended) {
                    throw new ConnectionLostException(
                            Objects.requireNonNullElse(failure, "the connection has ended"),
                            Optional.ofNullable(session).flatMap(ClientSession::endReason));
                }
                if (nanosLeft() <= 0) {
                    return false;
                }
                try {
                    TimeUnit.NANOSECONDS.timedWait(lock, nanosLeft());
                } catch (InterruptedException e) {
                    Thread.currentThread().interrupt();
                    throw new NightjarException("interrupted", e);
                }
            }
            return true;
        }
    }

    private void update(Runnable change) {
        synchronized (lock) {
            change.run();
            lock.notifyAll();
        }
    }

    private void pumpSoon() {
        if (!pumping) {
            pumping = true;
            loop.executor().execute(() -> update(this::pump));
        }
    }

    private void pump() {
        pumping = false;
        ClientSession open = requireNonNull(session);
        while (!unsent.isEmpty() && open.hasRoom(unsent.element().qos())) {
            MessageView message = unsent.remove();
            unsentBytes -= MESSAGE_BYTES + message.end();
            String notSent = open.publish(message);
            unacknowledged += notSent == null && message.qos() > 0 ? 1 : 0;
            refusal = notSent != null ? notSent : refusal;
        }
        // What the command waits for may come behind the deliveries.
        boolean wanted = receivedBytes < WAITING_BYTES || !isFlushed() || suback == null;
        if (wanted != reading) {
            reading = wanted;
            open.setReading(wanted);
        }
    }

    /** Sends what is queued and disconnects. Throws if the connection failed before that was done. */
    @Override
    public void close() {
        try {
            flush();
            longestWaitNanos = Long.MAX_VALUE;
            loop.executor().execute(() -> requireNonNull(session).disconnect(farewellProperties));
            await(() -> ended && failure == null);
        } finally {
            loop.close();
        }
    }

    private final class Hearing implements ClientSession.Listener {
        @Override
        public void onWelcome(ConnAck answer) {
            update(() -> connAck = answer);
        }

        @Override
        public void onMessage(MessageView message, int ack) {
            var delivery = new Delivery(
                    Messages.from(message, 0),
                    Messages.subscriptionIdentifiers(message),
                    ack,
                    MESSAGE_BYTES + message.recordSize());
            synchronized (lock) {
                received.add(delivery);
                receivedBytes += delivery.bytes;
            }
        }

        @Override
        public void onSubscribed(SubAck answer) {
            update(() -> suback = answer);
        }

        @Override
        public void onPublished(int ack) {
            synchronized (lock) {
                unacknowledged--;
                if (Ack.isFailure(ack)) {
                    refusal = "the broker refused a message with "
                            + ReasonCode.of(Ack.reasonCode(ack)).describe();
                }
                unheard = Ack.reasonCode(ack) == ReasonCode.NO_MATCHING_SUBSCRIBERS.code();
            }
        }

        @Override
        public void onProgress() {
            update(BlockingClient.this::pump);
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
