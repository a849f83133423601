package dev.nightjar.internal.inprocess;

import static java.util.Objects.requireNonNull;

import dev.nightjar.api.InvalidMessageException;
import dev.nightjar.api.Limit;
import dev.nightjar.api.Message;
import dev.nightjar.api.ReasonCode;
import dev.nightjar.api.RefusedException;
import dev.nightjar.api.ReplyTopic;
import dev.nightjar.api.Response;
import dev.nightjar.api.Sender;
import dev.nightjar.internal.publish.CheckedMessage;
import dev.nightjar.internal.session.BrokerLoop;
import dev.nightjar.internal.session.Settings;
import dev.nightjar.mqtt.codec.DeliveryOptions;
import dev.nightjar.mqtt.codec.ProtocolViolation;
import dev.nightjar.mqtt.codec.RetainHandling;
import dev.nightjar.mqtt.codec.Subscription;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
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
    private final long subscriptionLimit;
    private final Requests requests;
    private final Consumer<Delivery> onMessage;
    private @Nullable InProcessPublisher publisher;

    /** The filters for replies that the publisher's connection has. */
    private final Set<String> subscribed = new HashSet<>();

    private boolean closed;

    InProcessSender(
            Supplier<BrokerLoop> loops,
            InProcessPublisher.Options options,
            ScheduledExecutorService timers,
            Settings settings,
            Consumer<Delivery> onMessage,
            Consumer<Sender> onClosed) {
        this.onMessage = onMessage;
        this.loops = loops;
        this.options = options;
        this.onClosed = onClosed;
        packetLimit = settings.limit(Limit.PACKET_BYTES);
        subscriptionLimit = settings.limit(Limit.SUBSCRIPTIONS_PER_CLIENT);
        requests = new Requests(timers, options.callbacks());
    }

    /** Blocks while 1 MiB of earlier messages waits for the broker. */
    public void awaitRoom() throws InterruptedException {
        publisher().connection().awaitRoom();
    }

    @Override
    public CompletableFuture<List<ReasonCode>> publish(List<Message> messages) {
        var checked = new ArrayList<CheckedMessage>(messages.size());
        for (Message message : messages) {
            checked.add(check(message, checked.size()));
        }
        return checked.isEmpty()
                ? CompletableFuture.completedFuture(List.of())
                : publisher().publish(checked);
    }

    @Override
    public CompletableFuture<List<Response>> request(Message message, int replies, Duration timeout) {
        return requests.ask(message, replies, timeout, addressed -> subscribeAndPublish(requests.filter(), addressed));
    }

    @Override
    public CompletableFuture<List<Response>> request(
            Message message, ReplyTopic replyTopic, int replies, Duration timeout) {
        String topic = replyTopic.topic();
        return requests.ask(
                message,
                replyTopic,
                replies,
                timeout,
                addressed -> subscribeAndPublish(topic, addressed),
                () -> unsubscribeIfUnused(topic));
    }

    @SuppressWarnings("FutureReturnValueIgnored") // A refusal ends the connection, and so fails the request.
    private synchronized CompletableFuture<List<ReasonCode>> subscribeAndPublish(String filter, Message request) {
        CheckedMessage checked = check(request, 0);
        InProcessPublisher current = publisher();
        if (!subscribed.contains(filter)) {
            if (subscribed.size() >= subscriptionLimit) {
                return CompletableFuture.failedFuture(
                        new RefusedException(ReasonCode.QUOTA_EXCEEDED, "too many reply topics are awaited already"));
            }
            subscribed.add(filter);
            // Replies come at QoS 0, since nothing is lost in memory.
            current.connection()
                    .subscribe(new Subscription(filter, false, DeliveryOptions.of(0, false, 0), RetainHandling.NEVER));
        }
        return current.publish(List.of(checked));
    }

    private synchronized void unsubscribeIfUnused(String topic) {
        if (!requests.isAwaited(topic) && subscribed.remove(topic)) {
            requireNonNull(publisher)
                    .connection()
                    .submit(session -> session.unsubscribe(List.of(topic), codes -> {}), 0);
        }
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
        return publisher().connection();
    }

    private void onDelivery(Delivery delivery) {
        if (!requests.takeIfReply(delivery)) {
            onMessage.accept(delivery);
        }
    }

    private synchronized InProcessPublisher publisher() {
        if (closed) {
            throw new IllegalStateException("the sender is closed");
        }
        if (publisher == null || publisher.connection().isClosed()) {
            publisher = new InProcessPublisher(loops.get(), options, this::onDelivery);
            subscribed.clear();
        }
        return publisher;
    }
}
