package dev.nightjar.cli.bench;

import dev.nightjar.api.NightjarException;
import dev.nightjar.internal.network.ClientLoop;
import dev.nightjar.internal.network.RemoteAddress;
import dev.nightjar.mqtt.codec.Bytes;
import dev.nightjar.mqtt.codec.MessageView;
import dev.nightjar.mqtt.codec.Property;
import dev.nightjar.mqtt.codec.Writer;
import dev.nightjar.cli.client.BrokerFlags;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.HdrHistogram.Histogram;
import org.jspecify.annotations.Nullable;

/** The connections of one benchmark. They live on the client loop; the methods that wait are for the command's thread. */
final class BenchRun implements AutoCloseable {
    private static final int CONNECTING_AT_ONCE = 50;
    private static final long MIN_TICK_NANOS = 20_000;
    private static final long PATIENCE_SECONDS = 30;

    /** The counts at one moment. */
    record Sample(
            long nanos,
            long ownCpuNanos,
            long sent,
            long acknowledged,
            long refused,
            long delivered,
            long duplicates,
            long misordered,
            long corrupt,
            long behindSchedule,
            Histogram latencies) {}

    final String name =
            "b" + HexFormat.of().toHexDigits(ThreadLocalRandom.current().nextInt());
    final Workload load;
    final ClientLoop loop = new ClientLoop();
    final DeliveryStats stats = new DeliveryStats();
    final List<Publisher> publishers;
    private final List<Subscriber> receivers;
    private final BrokerFlags broker;
    private final RemoteAddress publishAt;
    private final RemoteAddress subscribeAt;
    private final Semaphore connecting = new Semaphore(CONNECTING_AT_ONCE);
    private final Semaphore ended = new Semaphore(0);
    private volatile @Nullable String failure;
    private boolean publishing;
    private long startNanos;
    private long churned;

    BenchRun(Workload load, BrokerFlags broker, @Nullable String subscriberUrl) {
        this.load = load;
        this.broker = broker;
        publishAt = broker.remote();
        subscribeAt = subscriberUrl == null ? publishAt : broker.remote(subscriberUrl);
        publishers = IntStream.range(0, load.publishers())
                .mapToObj(number -> new Publisher(this, number))
                .toList();
        receivers = IntStream.range(0, load.subscribers())
                .mapToObj(number -> new Subscriber(this, number))
                .toList();
    }

    void connect() throws InterruptedException {
        byte[] expiry = load.persistent
                ? new Writer().property(Property.SESSION_EXPIRY).u32(3600).toBytes()
                : Bytes.NONE;
        for (Subscriber receiver : receivers) {
            connect(receiver, subscribeAt, !load.persistent, expiry);
        }
        for (Publisher publisher : publishers) {
            connect(publisher, publishAt, true, Bytes.NONE);
        }
        awaitConnecting(CONNECTING_AT_ONCE);
        connecting.release(CONNECTING_AT_ONCE);
    }

    private void connect(BenchClient participant, RemoteAddress remote, boolean cleanStart, byte[] properties)
            throws InterruptedException {
        awaitConnecting(1);
        MessageView will =
                load.wills ? MessageView.of("gone/" + participant.id, 1, false, Bytes.NONE, new byte[load.size]) : null;
        loop.connect(
                remote,
                broker.connectRequest(participant.id, cleanStart, properties, will),
                participant::opened,
                participant);
    }

    private void awaitConnecting(int count) throws InterruptedException {
        boolean answered = connecting.tryAcquire(count, PATIENCE_SECONDS, TimeUnit.SECONDS);
        throwIfFailed();
        if (!answered) {
            throw new NightjarException("the broker did not answer within " + PATIENCE_SECONDS + " s");
        }
    }

    private void throwIfFailed() {
        String why = failure;
        if (why != null) {
            throw new NightjarException(why);
        }
    }

    void onReady() {
        connecting.release();
    }

    void onEnd(@Nullable String why) {
        if (why != null && failure == null) {
            failure = why;
            connecting.release(CONNECTING_AT_ONCE);
        }
        ended.release();
    }

    boolean isClosedLoop() {
        return publishing && load.rate == 0;
    }

    void start() {
        loop.executor().execute(() -> {
            publishing = true;
            startNanos = System.nanoTime();
            publishers.forEach(Publisher::fillWindow);
        });
        if (load.rate > 0 && !publishers.isEmpty()) {
            loop.every(
                    Duration.ofNanos(Math.max(MIN_TICK_NANOS, 1_000_000_000L / load.rate / 2)),
                    this::keepSchedule);
        }
        if (load.churn > 0) {
            loop.every(Duration.ofMillis(1), () -> {
                for (long due = due(load.churn); churned < due; churned++) {
                    receivers.get((int) (churned % receivers.size())).churn(churned);
                }
            });
        }
    }

    private long due(int perSecond) {
        return publishing ? (long) ((System.nanoTime() - startNanos) / 1e9 * perSecond) : 0;
    }

    /** A message is stamped with when it was due, so that a stall counts against every message that it delayed. */
    private void keepSchedule() {
        boolean hasRoom = true;
        for (long due = Math.min(due(load.rate), stats.sent + 100_000); hasRoom && stats.sent < due; ) {
            hasRoom = publishers
                    .get((int) (stats.sent % publishers.size()))
                    .send(startNanos + (long) ((stats.sent + 1) * 1e9 / load.rate));
        }
    }

    void stopPublishing() {
        loop.executor().execute(() -> publishing = false);
    }

    /** Returns the counts so far, and the latencies since the last sample. */
    Sample sample() {
        throwIfFailed();
        return CompletableFuture.supplyAsync(
                        () -> {
                            Histogram latencies = stats.latencies.copy();
                            stats.latencies.reset();
                            return new Sample(
                                    System.nanoTime(),
                                    ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime(),
                                    stats.sent,
                                    stats.acknowledged,
                                    stats.refused,
                                    stats.delivered,
                                    stats.duplicates,
                                    stats.misordered,
                                    stats.corrupt,
                                    Math.max(0, due(load.rate) - stats.sent),
                                    latencies);
                        },
                        loop.executor())
                .join();
    }

    void disconnect() throws InterruptedException {
        leave(Stream.concat(publishers.stream(), receivers.stream()).toList());
    }

    /** Returns how many retained messages a new subscriber gets in a second, and removes them. */
    long replayRetained() throws InterruptedException {
        var latecomer = new RetainedReader(
                this,
                publishers.stream()
                        .mapToLong(publisher -> publisher.usedTopics.cardinality())
                        .sum());
        connect(latecomer, subscribeAt, true, Bytes.NONE);
        long perSecond = latecomer
                .finished
                .completeOnTimeout(0L, 4 * PATIENCE_SECONDS, TimeUnit.SECONDS)
                .join();
        leave(List.of(latecomer));
        return perSecond;
    }

    /** Removes durable sessions, by connecting to each once more with a clean start. */
    void finish() throws InterruptedException {
        if (load.persistent) {
            var cleaners = new ArrayList<BenchClient>();
            for (Subscriber receiver : receivers) {
                cleaners.add(new BenchClient(this, receiver.id) {});
                connect(cleaners.get(cleaners.size() - 1), subscribeAt, true, Bytes.NONE);
            }
            awaitConnecting(CONNECTING_AT_ONCE);
            leave(cleaners);
        }
    }

    private void leave(List<? extends BenchClient> participants) throws InterruptedException {
        loop.executor().execute(() -> participants.forEach(BenchClient::disconnect));
        if (!ended.tryAcquire(participants.size(), PATIENCE_SECONDS, TimeUnit.SECONDS)) {
            throw new NightjarException("the broker did not let its clients go");
        }
    }

    @Override
    public void close() {
        loop.close();
    }
}
