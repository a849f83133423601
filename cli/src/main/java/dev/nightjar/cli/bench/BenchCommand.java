package dev.nightjar.cli.bench;

import dev.nightjar.cli.client.BrokerFlags;
import dev.nightjar.mqtt.codec.Version;
import dev.nightjar.server.http.Json;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.stream.IntStream;
import org.HdrHistogram.Histogram;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "bench",
        description = "Measure any broker, checking every delivery for loss, duplicates and order.",
        sortOptions = false,
        abbreviateSynopsis = true)
public final class BenchCommand implements Callable<Integer> {
    private static final double SATURATED = 0.9;
    private static final long DRAIN_POLL_MILLIS = 50;
    private static final long DRAIN_TIMEOUT_MILLIS = 3000;
    private static final List<String> FAULTS =
            List.of("lost", "duplicates", "misordered", "corrupt", "refused", "unacknowledged");

    @Mixin
    Workload load = new Workload();

    @Option(names = "--pid", paramLabel = "PID", description = "A local broker's process, for its CPU time and memory.")
    @Nullable
    Long pid;

    @Option(
            names = "--subscriber-url",
            paramLabel = "URL",
            description = "Subscribe at another broker, such as the remote end of a bridge.")
    @Nullable
    String subscriberUrl;

    @Option(names = "--json", description = "Print the result as one JSON object.")
    boolean json;

    @Mixin
    BrokerFlags broker = new BrokerFlags();

    private final Map<String, Object> result = new LinkedHashMap<>();

    @Override
    public Integer call() throws InterruptedException {
        load.check();
        if ((load.properties || load.aliases) && broker.version() != Version.V5) {
            throw new IllegalArgumentException("properties and aliases need MQTT 5");
        }
        brokerCpuNanos();
        broker.useFastestTls();
        try (var run = new BenchRun(load, broker, subscriberUrl)) {
            long began = System.nanoTime();
            run.connect();
            double seconds = (System.nanoTime() - began) / 1e9;
            result.put("connects_per_s", Math.round((load.publishers() + load.subscribers()) / seconds));
            if (load.filters > 0) {
                result.put("subscribes_per_s", Math.round((load.filters + load.subscribers()) / seconds));
            }
            run.start();
            measure(run);
            run.stopPublishing();
            audit(drain(run));
            try {
                run.disconnect();
                if (load.retain && load.publishers() > 0) {
                    result.put("replays_per_s", run.replayRetained());
                }
            } finally {
                print();
            }
            run.finish();
        }
        return FAULTS.stream().allMatch(fault -> Objects.equals(result.get(fault), 0L)) ? 0 : 1;
    }

    private long brokerCpuNanos() {
        return pid == null ? 0 : new BrokerProcess(pid).cpuNanos();
    }

    private void measure(BenchRun run) throws InterruptedException {
        BenchRun.Sample first = watch(run, run.sample(), "warm-up", load.warmupSeconds, new Histogram(2));
        long brokerCpuBefore = brokerCpuNanos();
        var latencies = new Histogram(2);
        BenchRun.Sample last = watch(run, first, "measuring", load.seconds, latencies);
        double brokerNanos = (double) (brokerCpuNanos() - brokerCpuBefore);
        double nanos = (double) (last.nanos() - first.nanos());
        double perSecond = (last.stats().delivered - first.stats().delivered) * 1e9 / nanos;
        double ownCpu = (last.ownCpuNanos() - first.ownCpuNanos()) / nanos;
        result.put("per_s", Math.round(perSecond));
        if (pid != null) {
            result.put("per_cpu_s", brokerNanos == 0 ? 0 : Math.round(perSecond * nanos / brokerNanos));
            result.put("broker_cpu", Math.round(100 * brokerNanos / nanos) / 100.0);
            new BrokerProcess(pid).residentMebibytes().ifPresent(size -> result.put("rss_mb", size));
        }
        result.put("bench_cpu", Math.round(100 * ownCpu) / 100.0);
        result.put(
                "bench_is_bottleneck",
                ownCpu >= SATURATED && (load.rate == 0 || last.behindSchedule() > load.rate / 100));
        result.put("p50_us", latencies.getValueAtPercentile(50) / 1000);
        result.put("p99_us", latencies.getValueAtPercentile(99) / 1000);
        result.put("p999_us", latencies.getValueAtPercentile(99.9) / 1000);
        result.put("max_us", latencies.getMaxValue() / 1000);
    }

    /** Shows progress each second, and returns the last sample. */
    private static BenchRun.Sample watch(
            BenchRun run, BenchRun.Sample from, String phase, int seconds, Histogram latencies)
            throws InterruptedException {
        BenchRun.Sample before = from;
        for (int second = 1; second <= seconds; second++) {
            Thread.sleep(1000);
            BenchRun.Sample now = run.sample();
            latencies.add(now.stats().latencies);
            double rate = (now.stats().delivered - before.stats().delivered) * 1e9 / (now.nanos() - before.nanos());
            long p99 = now.stats().latencies.getValueAtPercentile(99) / 1000;
            System.err.printf(Locale.ROOT, "%-9s %3d s %,14.0f deliveries/s   p99 %,9d us%n", phase, second, rate, p99);
            before = now;
        }
        return before;
    }

    /** Waits until everything has arrived, or nothing has for a while. */
    private DeliveryStats drain(BenchRun run) throws InterruptedException {
        DeliveryStats last = run.sample().stats();
        for (long quietMillis = 0;
                quietMillis < DRAIN_TIMEOUT_MILLIS && (missing(last) > 0 || unacknowledged(last) > 0); ) {
            Thread.sleep(DRAIN_POLL_MILLIS);
            DeliveryStats now = run.sample().stats();
            quietMillis = now.delivered + now.acknowledged > last.delivered + last.acknowledged
                    ? 0
                    : quietMillis + DRAIN_POLL_MILLIS;
            last = now;
        }
        return last;
    }

    private long missing(DeliveryStats sample) {
        return Math.max(0, (sample.sent - sample.refused) * load.copies() - sample.delivered);
    }

    private long unacknowledged(DeliveryStats sample) {
        return load.qos == 0 ? 0 : sample.sent - sample.acknowledged;
    }

    private void audit(DeliveryStats end) {
        result.put("sent", end.sent);
        result.put("delivered", end.delivered);
        List<Long> counts =
                List.of(missing(end), end.duplicates, end.misordered, end.corrupt, end.refused, unacknowledged(end));
        IntStream.range(0, FAULTS.size()).forEach(i -> result.put(FAULTS.get(i), counts.get(i)));
    }

    private void print() {
        if (json) {
            System.out.println(Json.tree(result));
        } else {
            result.forEach((name, value) -> System.out.printf(
                    "%-20s %14s%n",
                    name, value instanceof Long number ? String.format(Locale.ROOT, "%,d", number) : value));
        }
        if (Objects.equals(result.get("bench_is_bottleneck"), true)) {
            System.err.println("The benchmark used all of its own core, so the broker may be faster than per_s shows."
                    + (pid == null ? " With --pid it reports messages per CPU-second of the broker." : ""));
        }
    }
}
