package dev.nightjar.cli.client;

import dev.nightjar.mqtt.TopicFilter;
import dev.nightjar.mqtt.codec.DeliveryOptions;
import dev.nightjar.mqtt.codec.PacketType;
import dev.nightjar.mqtt.codec.Property;
import dev.nightjar.mqtt.codec.PropertyList;
import dev.nightjar.mqtt.codec.RetainHandling;
import dev.nightjar.mqtt.codec.Subscription;
import dev.nightjar.mqtt.codec.Version;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** Filters with their options, and when to stop listening. */
final class SubscriptionFlags {
    private static final long RETRY_NANOS = TimeUnit.SECONDS.toNanos(1);

    @Option(
            names = {"-t", "--topic"},
            paramLabel = "FILTER",
            required = true,
            description = "A topic filter; may be repeated.")
    List<String> filters = new ArrayList<>();

    @Option(names = "--no-local", description = "No Local: leave out this client's own messages.")
    boolean noLocal;

    @Option(names = "--retain-as-published", description = "Keep the retain flag of live messages.")
    boolean retainAsPublished;

    @Option(
            names = "--retain-handling",
            paramLabel = "0|1|2",
            description = "Get retained messages: 0 always, 1 if the subscription is new, 2 never.")
    int retainHandling;

    @Option(names = "--subscription-id", paramLabel = "N", description = "The Subscription Identifier.")
    @Nullable
    String identifier;

    @Option(
            names = {"-C", "--count"},
            paramLabel = "N",
            description = "Stop after so many messages.")
    long count = Long.MAX_VALUE;

    @Option(
            names = {"-W", "--timeout"},
            paramLabel = "SECONDS",
            description = "Stop after so long, with status 27.")
    double seconds = Double.POSITIVE_INFINITY;

    private long left;

    /** Connects, subscribes, and passes each message to the handler until the count or the timeout is reached.  */
    void listen(
            SessionFlags session,
            BiConsumer<BlockingClient, InboundQueue.Delivery> handler,
            Consumer<BlockingClient> beforeAcks) {
        if (retainHandling < 0 || retainHandling > 2 || count < 1) {
            throw new IllegalArgumentException(
                    count < 1 ? "-C must be at least 1" : "--retain-handling must be 0, 1 or 2");
        }
        if ((noLocal || retainAsPublished || retainHandling > 0) && session.broker.version() != Version.V5) {
            throw new IllegalArgumentException("subscription options need MQTT 5");
        }
        filters.forEach(TopicFilter::of); // Throws if one is not valid.
        var options = DeliveryOptions.of(session.qos(), retainAsPublished, 0);
        List<Subscription> requests = filters.stream()
                .map(filter -> new Subscription(filter, noLocal, options, RetainHandling.of(retainHandling)))
                .toList();
        PropertyList list = session.properties.of(PacketType.SUBSCRIBE);
        Optional.ofNullable(identifier).ifPresent(value -> list.add(Property.SUBSCRIPTION_IDENTIFIER, value));
        byte[] properties = session.encoded(list);
        left = count;
        stayConnected(session, client -> {
            client.subscribe(requests, properties);
            while (left > 0) {
                List<InboundQueue.Delivery> batch = client.receive(left);
                if (batch.isEmpty()) {
                    throw new TimedOutException("the time is up");
                }
                batch.forEach(delivery -> handler.accept(client, delivery));
                beforeAcks.accept(client);
                client.acknowledge(batch);
                left -= batch.size();
            }
        });
    }

    /** The first connection must succeed. After that, it reconnects after any temporary failure. */
    private void stayConnected(SessionFlags session, Consumer<BlockingClient> work) {
        long connectedAtNanos = 0;
        boolean wasConnected = false;
        boolean reported = false;
        while (true) {
            double secondsLeft = wasConnected ? seconds - (System.nanoTime() - connectedAtNanos) / 1e9 : seconds;
            if (wasConnected && secondsLeft <= 0) {
                throw new TimedOutException("the time is up");
            }
            try (BlockingClient client = session.connect(secondsLeft)) {
                connectedAtNanos = wasConnected ? connectedAtNanos : System.nanoTime();
                wasConnected = true;
                reported = false;
                work.accept(client);
                return;
            } catch (ConnectionLostException e) {
                if (!wasConnected || !e.retryable || left == 0) {
                    throw e;
                }
                if (!reported) {
                    System.err.println("nightjar: " + e.getMessage() + "; connecting again");
                }
                reported = true;
                LockSupport.parkNanos(RETRY_NANOS);
            }
        }
    }
}
