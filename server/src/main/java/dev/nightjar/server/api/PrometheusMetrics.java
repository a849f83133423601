package dev.nightjar.server.api;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.nightjar.Admin;
import dev.nightjar.Nightjar;
import dev.nightjar.admin.BridgeInfo;
import dev.nightjar.admin.Metric;
import dev.nightjar.admin.QueueInfo;
import dev.nightjar.admin.RefusedLogins;
import dev.nightjar.admin.StoreForecast;
import dev.nightjar.api.LoginFailure;
import dev.nightjar.cluster.Cluster;
import dev.nightjar.connectors.Route;
import dev.nightjar.server.http.Operations;
import dev.nightjar.server.http.Permission;
import dev.nightjar.server.http.Reply;
import dev.nightjar.server.routes.Routes;
import dev.nightjar.server.util.EnumNames;
import io.micrometer.core.instrument.binder.jvm.JvmMemoryMetrics;
import io.micrometer.core.instrument.binder.jvm.JvmThreadMetrics;
import io.micrometer.core.instrument.binder.system.FileDescriptorMetrics;
import io.micrometer.core.instrument.binder.system.ProcessorMetrics;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import io.prometheus.metrics.model.registry.MultiCollector;
import io.prometheus.metrics.model.snapshots.CounterSnapshot;
import io.prometheus.metrics.model.snapshots.GaugeSnapshot;
import io.prometheus.metrics.model.snapshots.Labels;
import io.prometheus.metrics.model.snapshots.MetricSnapshots;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Serves metrics to Prometheus. Each scrape reads them afresh, so the series of a removed node or route disappear. */
final class PrometheusMetrics {
    private static final String TEXT_FORMAT = "text/plain; version=0.0.4; charset=utf-8";
    private static final int MAX_QUEUES = 10;

    private final Nightjar broker;
    private final Routes routes;
    private final Supplier<List<Cluster.Node>> nodes;
    private @Nullable PrometheusMeterRegistry registry;

    PrometheusMetrics(Nightjar broker, Routes routes, Supplier<List<Cluster.Node>> nodes) {
        this.broker = broker;
        this.routes = routes;
        this.nodes = nodes;
    }

    void addTo(Operations api) {
        api.blocking("GET", "/metrics", Permission.VIEW, call -> new Reply(200, TEXT_FORMAT, scrape()));
    }

    /** The registry is created at the first scrape, because it is slow to load and many brokers are never scraped. */
    private synchronized byte[] scrape() {
        if (registry == null) {
            registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
            new JvmMemoryMetrics().bindTo(registry);
            new JvmThreadMetrics().bindTo(registry);
            new ProcessorMetrics().bindTo(registry);
            new FileDescriptorMetrics().bindTo(registry);
            registry.getPrometheusRegistry().register((MultiCollector) this::collect);
        }
        return registry.scrape().getBytes(UTF_8);
    }

    private MetricSnapshots collect() {
        Admin admin = broker.admin();
        var out = new Samples();
        admin.figures().forEach((metric, value) -> {
            if (metric.kind() != Metric.Kind.COUNTER) {
                out.gauge(metric.key(), metric.meaning(), value);
            } else if (metric != Metric.MESSAGES_DISCARDED) {
                out.counter(metric.key(), metric.meaning(), value);
            }
        });
        Metric discarded = Metric.MESSAGES_DISCARDED;
        ClientJson.discards(broker.discards())
                .forEach((cause, count) -> out.counter(discarded.key(), discarded.meaning(), count, "cause", cause));
        out.add(admin.refusedLogins());
        out.gauge("ready", "Whether the broker can commit", admin.isReady() ? 1 : 0);
        if (admin.isReady()) {
            admin.bridges().forEach(out::add);
            routes.statuses().forEach(out::add);
            out.add(admin.forecast(MAX_QUEUES));
        }
        nodes.get().forEach(out::add);
        return out.build();
    }

    /** The samples of one scrape, grouped by metric. */
    private static final class Samples {
        private final Map<String, GaugeSnapshot.Builder> gauges = new HashMap<>();
        private final Map<String, CounterSnapshot.Builder> counters = new HashMap<>();

        void add(StoreForecast store) {
            store.secondsUntilFull()
                    .ifPresent(time -> gauge("store_full_seconds", "Time until growing queues fill the store", time));
            store.secondsUntilRefusals()
                    .ifPresent(time ->
                            gauge("store_refusal_seconds", "Time until the largest queues refuse messages", time));
            for (QueueInfo queue : store.queues()) {
                String[] labels = {"kind", queue.kind().word(), "name", queue.name()};
                gauge("unread_queue_bytes", "Size of a queue that has no consumer", queue.bytes(), labels);
                gauge("unread_queue_seconds", "How long a queue has only grown", queue.growingSeconds(), labels);
            }
        }

        void add(RefusedLogins logins) {
            for (LoginFailure cause : LoginFailure.values()) {
                counter(
                        "logins_refused",
                        "Logins that were refused",
                        logins.byCause().getOrDefault(cause, 0L),
                        "cause",
                        EnumNames.of(cause));
            }
            logins.byUser()
                    .forEach((user, counts) -> counts.forEach((cause, count) -> counter(
                            "user_logins_refused",
                            "Refused logins of the user names that had one most recently",
                            count,
                            "user",
                            user,
                            "cause",
                            EnumNames.of(cause))));
        }

        void add(Cluster.Node node) {
            gauge("node_up", "Whether the node is serving clients", node.serving() ? 1 : 0, "node", node.name());
            gauge("node_leader", "Whether the node is the Raft leader", node.leader() ? 1 : 0, "node", node.name());
            gauge("node_clients", "Clients connected to the node", node.clients(), "node", node.name());
        }

        void add(BridgeInfo bridge) {
            gauge("bridge_up", "Whether the bridge is connected", bridge.connected() ? 1 : 0, "bridge", bridge.name());
            gauge("bridge_queued", "Messages queued for the bridge", bridge.queued(), "bridge", bridge.name());
            gauge("bridge_dead_letters", "Dead letters of the bridge", bridge.deadLetters(), "bridge", bridge.name());
        }

        void add(Route.Status route) {
            String[] label = {"route", route.name()};
            gauge("route_up", "Whether the route's last attempt succeeded", route.problem() == null ? 1 : 0, label);
            gauge("route_queued", "Events queued for the route", route.queued(), label);
            counter("route_delivered", "Events that the route's webhook accepted", route.delivered(), label);
            counter("route_dead_letters", "Events that the route's webhook rejected", route.deadLetters(), label);
            counter("route_failed_attempts", "Attempts that the route had to retry", route.failedAttempts(), label);
        }

        void gauge(String name, String help, long value, String... labels) {
            gauges.computeIfAbsent(
                            "nightjar_" + name,
                            key -> GaugeSnapshot.builder().name(key).help(help))
                    .dataPoint(new GaugeSnapshot.GaugeDataPointSnapshot((double) value, Labels.of(labels), null));
        }

        void counter(String name, String help, long value, String... labels) {
            counters.computeIfAbsent(
                            "nightjar_" + name,
                            key -> CounterSnapshot.builder().name(key).help(help))
                    .dataPoint(
                            new CounterSnapshot.CounterDataPointSnapshot((double) value, Labels.of(labels), null, 0));
        }

        MetricSnapshots build() {
            MetricSnapshots.Builder all = MetricSnapshots.builder();
            gauges.values().forEach(gauge -> all.metricSnapshot(gauge.build()));
            counters.values().forEach(counter -> all.metricSnapshot(counter.build()));
            return all.build();
        }
    }
}
