package dev.nightjar.internal.inprocess;

import dev.nightjar.api.InvalidMessageException;
import dev.nightjar.api.Message;
import dev.nightjar.api.ReasonCode;
import dev.nightjar.api.RefusedException;
import dev.nightjar.api.Response;
import dev.nightjar.api.Sender;
import dev.nightjar.internal.publish.CheckedMessage;
import dev.nightjar.internal.session.BrokerLoop;
import dev.nightjar.mqtt.codec.DeliveryOptions;
import dev.nightjar.mqtt.codec.ProtocolViolation;
import dev.nightjar.mqtt.codec.RetainHandling;
import dev.nightjar.mqtt.codec.Subscription;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Checks the application's messages, and keeps a connection for them. If that ends, the next call opens a new one. */
public final class InProcessSender implements Sender {
    private final Supplier<BrokerLoop> loops;
    private final InProcessPublisher.Options options;
    private final Consumer<Sender> onClosed;
    private final long packetLimit;
    private final Requests requests;
    private final Consumer<Delivery> onMessage;
    private @Nullable InProcessPublisher publisher;
    private boolean subscribedToReplies;
    private boolean closed;

    InProcessSender(
            Supplier<BrokerLoop> loops,
            InProcessPublisher.Options options,
            ScheduledExecutorService timers,
            long packetLimit,
            Consumer<Delivery> onMessage,
            Consumer<Sender> onClosed) {
        this.onMessage = onMessage;
        this.loops = loops;
        this.options = options;
        this.onClosed = onClosed;
        this.packetLimit = packetLimit;
        requests = new Requests(timers, options.callbacks());
    }

    /** Blocks while 1 MiB of earlier messages waits for the broker. */
    public void awaitRoom() throws InterruptedException {
        publisher(false).connection().awaitRoom();
    }

    @Override
    public CompletableFuture<List<ReasonCode>> publish(List<Message> messages) {
        var checked = new ArrayList<CheckedMessage>(messages.size());
        for (Message message : messages) {
            checked.add(check(message, checked.size()));
        }
        return checked.isEmpty()
                ? CompletableFuture.completedFuture(List.of())
                : publisher(false).publish(checked);
    }

    @Override
    public CompletableFuture<List<Response>> request(Message message, int replies, Duration timeout) {
        return requests.ask(
                message, replies, timeout, addressed -> publisher(true).publish(List.of(check(addressed, 0))));
    }

    /** Fails the requests that still wait. */
    void failRequests() {
        requests.failAll(new RefusedException(ReasonCode.SERVER_SHUTTING_DOWN, "the sender or the broker is closed"));
    }

    /** Fails here what would otherwise end the connection that other callers share. */
    private CheckedMessage check(Message message, int index) {
        try {
            return CheckedMessage.of(message, packetLimit);
        } catch (ProtocolViolation e) {
            throw new InvalidMessageException(e.reason(), e.explanation(), index);
        }
    }

    @Override
    public synchronized void close() {
        closed = true;
        onClosed.accept(this);
        failRequests();
        if (publisher != null) {
            publisher.connection().disconnect();
        }
    }

    InProcessConnection connection() {
        return publisher(false).connection();
    }

    private void onDelivery(Delivery delivery) {
        if (!requests.takeIfReply(delivery)) {
            onMessage.accept(delivery);
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // A refusal ends the connection, and so fails the request.
    private synchronized InProcessPublisher publisher(boolean forRequest) {
        if (closed) {
            throw new IllegalStateException("the sender is closed");
        }
        if (publisher == null || publisher.connection().isClosed()) {
            publisher = new InProcessPublisher(loops.get(), options, this::onDelivery);
            subscribedToReplies = false;
        }
        if (forRequest && !subscribedToReplies) {
            // Replies come at QoS 0, since nothing is lost in memory.
            publisher
                    .connection()
                    .subscribe(new Subscription(
                            requests.filter(), false, DeliveryOptions.of(0, false, 0), RetainHandling.NEVER));
            subscribedToReplies = true;
        }
        return publisher;
    }
}
