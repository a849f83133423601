package dev.nightjar.cli.bench;

import dev.nightjar.cli.client.BrokerFlags;
import dev.nightjar.internal.network.ClientLoop;
import dev.nightjar.internal.network.RemoteAddress;
import dev.nightjar.mqtt.codec.Bytes;
import dev.nightjar.mqtt.codec.MessageView;
import dev.nightjar.mqtt.codec.Property;
import dev.nightjar.mqtt.codec.Writer;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Connects, samples and removes the clients of one benchmark. The command's thread calls it. */
final class BenchRun implements AutoCloseable {
    /** The counts at one moment, with the latencies since the previous sample. */
    record Sample(long nanos, long ownCpuNanos, long behindSchedule, DeliveryStats stats) {}

    private final ClientLoop loop = new ClientLoop();
    private final ConnectionTracker connections = new ConnectionTracker();
    private final BenchContext context;
    private final BrokerFlags broker;
    private final RemoteAddress publishAt;
    private final RemoteAddress subscribeAt;
    private final List<Publisher> publishers = new ArrayList<>();
    private final List<Subscriber> subscribers = new ArrayList<>();
    private final LoadScheduler scheduler;

    BenchRun(Workload load, BrokerFlags broker, @Nullable String subscriberUrl) {
        String name =
                "b" + HexFormat.of().toHexDigits(ThreadLocalRandom.current().nextInt());
        context = new BenchContext(name, load, loop.executor(), new DeliveryStats(), connections);
        this.broker = broker;
        publishAt = broker.remote();
        subscribeAt = subscriberUrl == null ? publishAt : broker.remote(subscriberUrl);
        IntStream.range(0, load.publishers()).forEach(i -> publishers.add(new Publisher(context, i)));
        IntStream.range(0, load.subscribers()).forEach(i -> subscribers.add(new Subscriber(context, i, publishers)));
        scheduler = new LoadScheduler(context, publishers, subscribers);
    }

    void connect() throws InterruptedException {
        connect(subscribers, subscribeAt, context.load().persistent);
        connect(publishers, publishAt, false);
        connections.awaitAllReady();
    }

    private void connect(List<? extends BenchClient> clients, RemoteAddress remote, boolean durable)
            throws InterruptedException {
        byte[] expiry = durable
                ? new Writer().property(Property.SESSION_EXPIRY).u32(3600).toBytes()
                : Bytes.NONE;
        Workload load = context.load();
        for (BenchClient client : clients) {
            connections.acquire(1);
            MessageView will =
                    load.wills ? MessageView.of("gone/" + client.id, 1, false, Bytes.NONE, new byte[load.size]) : null;
            loop.connect(remote, broker.connectRequest(client.id, !durable, expiry, will), client::opened, client);
        }
    }

    void start() {
        loop.executor().execute(() -> scheduler.start(loop));
    }

    void stopPublishing() {
        loop.executor().execute(scheduler::stop);
    }

    Sample sample() {
        connections.throwIfFailed();
        return CompletableFuture.supplyAsync(this::sampleOnLoop, loop.executor())
                .join();
    }

    private Sample sampleOnLoop() {
        long cpuNanos = ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime();
        return new Sample(
                System.nanoTime(),
                cpuNanos,
                scheduler.behindSchedule(),
                context.stats().snapshot());
    }

    void disconnect() throws InterruptedException {
        disconnect(Stream.concat(publishers.stream(), subscribers.stream()).toList());
    }

    private void disconnect(List<? extends BenchClient> clients) throws InterruptedException {
        loop.executor().execute(() -> clients.forEach(BenchClient::disconnect));
        connections.awaitEnded(clients.size());
    }

    /** Returns how many retained messages a new subscriber gets in a second, and removes them. */
    long replayRetained() throws InterruptedException {
        long topics = publishers.stream()
                .mapToLong(each -> each.usedTopics.cardinality())
                .sum();
        var reader = new RetainedReader(context, topics);
        connect(List.of(reader), subscribeAt, false);
        reader.finished
                .completeOnTimeout(0L, 4 * ConnectionTracker.TIMEOUT_SECONDS, TimeUnit.SECONDS)
                .join();
        disconnect(List.of(reader));
        return reader.finished.join();
    }

    /** Removes durable sessions, by connecting to each once more with a clean start. */
    void finish() throws InterruptedException {
        if (context.load().persistent) {
            List<BenchClient> cleaners = subscribers.stream()
                    .map(each -> new BenchClient(context, each.id))
                    .toList();
            connect(cleaners, subscribeAt, false);
            connections.awaitAllReady();
            disconnect(cleaners);
        }
    }

    @Override
    public void close() {
        loop.close();
    }
}
