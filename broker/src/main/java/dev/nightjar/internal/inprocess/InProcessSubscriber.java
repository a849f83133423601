package dev.nightjar.internal.inprocess;

import dev.nightjar.api.Message;
import dev.nightjar.api.ReasonCode;
import dev.nightjar.api.RefusedException;
import dev.nightjar.api.Subscriber;
import dev.nightjar.internal.session.BrokerLoop;
import dev.nightjar.mqtt.codec.DeliveryOptions;
import dev.nightjar.mqtt.codec.Subscription;
import dev.nightjar.util.Text;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One in-process subscription. A message is acknowledged when its handler has returned. */
final class InProcessSubscriber implements InProcessConnection.Listener, Subscriber {
    private static final Logger LOG = LoggerFactory.getLogger(InProcessSubscriber.class);

    private final InProcessConnection connection;
    private final String filter;
    private final Consumer<Message> handler;
    private final CompletableFuture<Void> ended = new CompletableFuture<>();
    private volatile boolean closing;

    InProcessSubscriber(BrokerLoop loop, Executor handlers, String filter, Consumer<Message> handler) {
        this.filter = filter;
        this.handler = handler;
        connection = new InProcessConnection(
                loop, InProcessConnection.Options.ofNewSession("subscriber", false, Runnable::run, handlers), this);
    }

    /** Returns a future that completes once the subscription is in effect. */
    CompletableFuture<Void> start() {
        return connection.subscribe(
                new Subscription(Subscription.canonical(filter), false, DeliveryOptions.of(2, false, 0)));
    }

    @Override
    public void onMessage(Delivery delivery) {
        if (closing) {
            return;
        }
        try {
            handler.accept(delivery.toMessage(delivery.view()));
        } catch (Throwable e) {
            LOG.error("The handler for {} failed", Text.quote(filter), e);
        }
        connection.acknowledge(delivery);
    }

    @Override
    public void onClosed() {
        RefusedException failure = connection.failure();
        if (closing || failure.reason() == ReasonCode.SERVER_SHUTTING_DOWN) {
            ended.complete(null);
        } else {
            LOG.warn("The in-process subscription to {} ended: {}", Text.quote(filter), failure.getMessage());
            ended.completeExceptionally(failure);
        }
    }

    @Override
    public CompletableFuture<Void> ended() {
        return ended.copy();
    }

    @Override
    public void close() {
        closing = true;
        connection.disconnect();
    }
}
