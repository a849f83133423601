package dev.nightjar.server.api;

import static dev.nightjar.admin.Metric.Kind.COUNTER;
import static dev.nightjar.admin.Metric.Kind.GAUGE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.nightjar.Nightjar;
import dev.nightjar.admin.BridgeInfo;
import dev.nightjar.admin.Metric;
import dev.nightjar.admin.QueueInfo;
import dev.nightjar.admin.StoreForecast;
import dev.nightjar.api.Discard;
import dev.nightjar.cluster.Cluster;
import dev.nightjar.server.http.Permission;
import dev.nightjar.server.http.Operation;
import dev.nightjar.server.http.Reply;
import dev.nightjar.server.util.EnumNames;
import dev.nightjar.connectors.Route;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.binder.jvm.JvmMemoryMetrics;
import io.micrometer.core.instrument.binder.jvm.JvmThreadMetrics;
import io.micrometer.core.instrument.binder.system.FileDescriptorMetrics;
import io.micrometer.core.instrument.binder.system.ProcessorMetrics;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import io.vertx.core.http.HttpMethod;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The figures for Prometheus. They are read when it asks, so nothing is recorded in between. */
final class PrometheusMetrics {
    private static final int MAX_QUEUES = 10;

    private final Nightjar broker;
    private final List<Route> routes;
    private final Nodes nodes;
    private @Nullable PrometheusMeterRegistry registry;

    /** Micrometer holds what it observes weakly, so the values live here, by name and labels. */
    private final Map<List<String>, Series> series = new HashMap<>();

    private final Set<List<String>> setInThisScrape = new HashSet<>();

    private record Series(Meter meter, AtomicLong value) {}

    PrometheusMetrics(Nightjar broker, List<Route> routes, Nodes nodes) {
        this.nodes = nodes;
        this.broker = broker;
        this.routes = routes;
    }

    Operation operation() {
        return Operation.blocking(
                HttpMethod.GET,
                "/metrics",
                Permission.VIEW,
                call -> new Reply(200, "text/plain; version=0.0.4; charset=utf-8", scrape().getBytes(UTF_8)));
    }

    private synchronized String scrape() {
        broker.admin().figures().forEach((metric, value) -> {
            if (metric != Metric.MESSAGES_DISCARDED) {
                set(metric.kind(), metric.key(), metric.meaning(), value);
            }
        });
        Map<Discard, Long> discards = broker.discards();
        Metric discarded = Metric.MESSAGES_DISCARDED;
        for (Discard cause : Discard.values()) {
            set(
                    COUNTER,
                    discarded.key(),
                    discarded.meaning(),
                    discards.getOrDefault(cause, 0L),
                    "cause",
                    EnumNames.of(cause));
        }
        set(GAUGE, "ready", "Whether the broker can commit", broker.admin().isReady() ? 1 : 0);
        if (broker.admin().isReady()) {
            broker.admin().bridges().forEach(this::set);
            routes.forEach(route -> set(route.status()));
            set(broker.admin().forecast(MAX_QUEUES));
        }
        nodes.all().forEach(this::set);
        removeStaleSeries();
        return registry().scrape();
    }

    private void removeStaleSeries() {
        for (List<String> key : List.copyOf(series.keySet())) {
            if (!setInThisScrape.contains(key)) {
                registry().remove(requireNonNull(series.remove(key)).meter);
            }
        }
        setInThisScrape.clear();
    }

    private void set(StoreForecast forecast) {
        forecast.secondsUntilFull()
                .ifPresent(seconds -> set(
                        GAUGE,
                        "store_full_seconds",
                        "Time until the queues that only grow have filled the store",
                        seconds));
        forecast.secondsUntilRefusals()
                .ifPresent(seconds -> set(
                        GAUGE,
                        "store_refusal_seconds",
                        "Time until messages for the largest queues are refused",
                        seconds));
        for (QueueInfo queue : forecast.queues()) {
            String[] labels = {"kind", queue.kind().word(), "name", queue.name()};
            set(GAUGE, "unread_queue_bytes", "Size of a queue that nobody empties", queue.bytes(), labels);
            set(GAUGE, "unread_queue_seconds", "For how long it has only grown", queue.growingSeconds(), labels);
        }
    }

    private void set(Cluster.Node node) {
        set(GAUGE, "node_up", "Whether it serves", node.serving() ? 1 : 0, "node", node.name());
        set(GAUGE, "node_leader", "Whether it leads", node.leader() ? 1 : 0, "node", node.name());
        set(GAUGE, "node_clients", "Its connected clients", node.clients(), "node", node.name());
    }

    private void set(BridgeInfo bridge) {
        set(GAUGE, "bridge_up", "Whether it is connected", bridge.connected() ? 1 : 0, "bridge", bridge.name());
        set(GAUGE, "bridge_queued", "Messages that wait for it", bridge.queued(), "bridge", bridge.name());
        set(
                GAUGE,
                "bridge_dead_letters",
                "Messages that it has set aside",
                bridge.deadLetters(),
                "bridge",
                bridge.name());
    }

    private void set(Route.Status route) {
        String[] label = {"route", route.name()};
        set(GAUGE, "route_up", "Whether its last attempt worked", route.problem() == null ? 1 : 0, label);
        set(GAUGE, "route_queued", "Events that wait for it", route.queued(), label);
        set(COUNTER, "route_delivered", "Events that its endpoint took", route.delivered(), label);
        set(COUNTER, "route_dead_letters", "Events that its endpoint rejected", route.deadLetters(), label);
        set(COUNTER, "route_failed_attempts", "Attempts after which it had to wait", route.failedAttempts(), label);
    }

    private void set(Metric.Kind kind, String key, String meaning, long value, String... labels) {
        String name = "nightjar_" + key;
        List<String> id = Stream.concat(Stream.of(name), Stream.of(labels)).toList();
        setInThisScrape.add(id);
        series.computeIfAbsent(id, unused -> {
                    var holder = new AtomicLong();
                    Meter meter = kind == COUNTER
                            ? FunctionCounter.builder(name, holder, AtomicLong::get)
                                    .description(meaning)
                                    .tags(labels)
                                    .register(registry())
                            : Gauge.builder(name, holder, AtomicLong::get)
                                    .description(meaning)
                                    .tags(labels)
                                    .register(registry());
                    return new Series(meter, holder);
                })
                .value
                .set(value);
    }

    /** Made at the first scrape, since it takes a moment and many brokers are never scraped. */
    private PrometheusMeterRegistry registry() {
        if (registry == null) {
            var made = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
            Stream.of(
                            new JvmMemoryMetrics(),
                            new JvmThreadMetrics(),
                            new ProcessorMetrics(),
                            new FileDescriptorMetrics())
                    .forEach(binder -> binder.bindTo(made));
            registry = made;
        }
        return registry;
    }
}
