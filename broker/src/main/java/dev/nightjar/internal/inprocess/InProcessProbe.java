package dev.nightjar.internal.inprocess;

import dev.nightjar.api.Probe;
import dev.nightjar.api.Sender;
import dev.nightjar.mqtt.TopicFilter;
import dev.nightjar.mqtt.codec.DeliveryOptions;
import dev.nightjar.mqtt.codec.MessageView;
import dev.nightjar.mqtt.codec.RetainHandling;
import dev.nightjar.mqtt.codec.Subscription;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.function.Function;

/** A probe takes its messages on the event loop. In a flood it unsubscribes, until what it has kept is next taken. */
final class InProcessProbe implements Probe {
    private static final int KEPT = 200;
    private static final int PAYLOAD_BYTES = 64 << 10;
    private static final int KEPT_BYTES = 1 << 20;
    private static final int LONGEST_FILTER = 1000;
    private static final int MOST_SUBSCRIPTIONS = 100;
    private static final int LARGEST_IDENTIFIER = 0xFFF_FFFF;

    private final InProcessSender sender;
    private final InProcessConnection connection;
    private final Executor callbacks;

    // Guarded by this.
    private final Map<String, Subscription> subscriptions = new LinkedHashMap<>();
    private List<Arrival> arrivals = new ArrayList<>();
    private int keptBytes;
    private boolean flooded;

    InProcessProbe(Function<Consumer<Delivery>, InProcessSender> senders, Executor callbacks) {
        this.callbacks = callbacks;
        sender = senders.apply(this::onMessage);
        connection = sender.connection();
    }

    @Override
    public synchronized CompletableFuture<Void> subscribe(
            String filter, int qos, boolean noLocal, boolean retainAsPublished, int retainHandling, int identifier) {
        if (qos < 0
                || qos > 2
                || retainHandling < 0
                || retainHandling > 2
                || identifier < 0
                || identifier > LARGEST_IDENTIFIER) {
            throw new IllegalArgumentException(
                    "QoS and Retain Handling go from 0 to 2, and identifiers to 268,435,455");
        }
        if (TopicFilter.of(filter).isShared() && noLocal) {
            throw new IllegalArgumentException("a shared subscription cannot have No Local");
        }
        if (filter.length() > LONGEST_FILTER
                || (subscriptions.size() >= MOST_SUBSCRIPTIONS && !subscriptions.containsKey(filter))) {
            throw new IllegalArgumentException("a probe has up to 100 subscriptions of up to 1,000 characters");
        }
        DeliveryOptions options = DeliveryOptions.of(qos, retainAsPublished, identifier);
        subscriptions.put(
                filter, new Subscription(Subscription.canonical(filter), noLocal, options, RetainHandling.NEVER));
        return connection
                .subscribe(new Subscription(
                        Subscription.canonical(filter), noLocal, options, RetainHandling.of(retainHandling)))
                .whenCompleteAsync((done, failure) -> {}, callbacks);
    }

    @Override
    public synchronized void unsubscribe(String filter) {
        if (subscriptions.remove(filter) != null) {
            removeSubscription(filter);
        }
    }

    private void removeSubscription(String filter) {
        connection.submit(session -> session.unsubscribe(List.of(Subscription.canonical(filter)), codes -> {}), 0);
    }

    private synchronized void onMessage(Delivery delivery) {
        MessageView message = delivery.view();
        if (arrivals.size() < KEPT && keptBytes < KEPT_BYTES) {
            byte[] record = message.recordWithin(PAYLOAD_BYTES);
            keptBytes += record.length;
            arrivals.add(new Arrival(
                    delivery.toMessage(MessageView.of(record)),
                    message.payloadLength(),
                    delivery.options().identifiers(),
                    System.currentTimeMillis()));
        } else if (!flooded) {
            flooded = true;
            subscriptions.keySet().forEach(this::removeSubscription);
        }
    }

    @Override
    @SuppressWarnings("FutureReturnValueIgnored") // A refusal ends the connection, which the next call reports.
    public synchronized Catch take() {
        if (connection.isClosed()) {
            throw connection.failure();
        }
        var taken = new Catch(arrivals, flooded);
        if (flooded) {
            subscriptions.values().forEach(connection::subscribe);
        }
        arrivals = new ArrayList<>();
        keptBytes = 0;
        flooded = false;
        return taken;
    }

    @Override
    public Sender sender() {
        return sender;
    }

    @Override
    public void close() {
        sender.close();
    }
}
