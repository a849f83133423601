package dev.nightjar.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.nightjar.testing.Device;
import dev.nightjar.testing.Eventually;
import dev.nightjar.testing.SocketPipe;
import dev.nightjar.testing.TestClient;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/** Keeps the audited clients working on a thread of its own. A device that hears nothing for a while tries another port. */
final class FailoverDriver implements AutoCloseable {
    private static final long PATIENCE_NANOS = TimeUnit.SECONDS.toNanos(5);

    volatile boolean publishing;

    private final AuditedClients audited;
    private final List<Integer> ports;
    private final Random random;
    private final Map<Device, Long> heardAt = new HashMap<>();
    private final CompletableFuture<Void> running;
    private volatile boolean closed;

    FailoverDriver(AuditedClients audited, List<Integer> ports, long seed) {
        this.audited = audited;
        this.ports = ports;
        random = new Random(seed);
        running = CompletableFuture.runAsync(this::run, task -> new Thread(task).start());
    }

    private void run() {
        while (!closed) {
            synchronized (audited) {
                if (publishing) {
                    audited.publish();
                }
                audited.all.forEach(this::work);
            }
            LockSupport.parkNanos(2_000_000);
        }
    }

    private void work(Device device) {
        try {
            if (!heardAt.containsKey(device) || System.nanoTime() - heardAt.get(device) > PATIENCE_NANOS) {
                Optional.ofNullable(device.client()).ifPresent(TestClient::close);
                device.connect(new SocketPipe(ports.get(random.nextInt(ports.size()))));
                heardAt.put(device, System.nanoTime());
            }
            if (AuditedClients.exchange(device)) {
                heardAt.put(device, System.nanoTime());
            }
        } catch (UncheckedIOException e) {
            heardAt.remove(device);
        }
    }

    /** Waits until every publisher has had more acknowledged. */
    void awaitAcknowledgements() throws Exception {
        for (Device publisher : audited.publishers) {
            int before = acknowledged(publisher);
            await(() -> assertThat(acknowledged(publisher)).as(publisher.id).isGreaterThan(before + 300));
        }
    }

    private int acknowledged(Device publisher) {
        synchronized (audited) {
            return publisher.acknowledged.size();
        }
    }

    /** Waits until all are connected, and have everything that was acknowledged. */
    void awaitCalm() throws Exception {
        await(() -> {
            Thread.sleep(200);
            synchronized (audited) {
                assertThat(audited.all).allMatch(device -> device.isReady() && device.isIdle());
                assertThat(audited.missing().stream().limit(5)).isEmpty();
            }
        });
    }

    private void await(Eventually.Check check) throws Exception {
        Eventually.holds(() -> {
            running.getNow(null);
            check.run();
        });
    }

    @Override
    public void close() {
        closed = true;
        running.join();
    }
}
