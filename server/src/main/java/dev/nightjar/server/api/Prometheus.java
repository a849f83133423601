package dev.nightjar.server.api;

import static dev.nightjar.admin.Metric.Kind.COUNTER;
import static dev.nightjar.admin.Metric.Kind.GAUGE;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.nightjar.Nightjar;
import dev.nightjar.admin.BridgeInfo;
import dev.nightjar.admin.Metric;
import dev.nightjar.api.Discard;
import dev.nightjar.cluster.Cluster;
import dev.nightjar.server.http.Need;
import dev.nightjar.server.http.Operation;
import dev.nightjar.server.http.Reply;
import dev.nightjar.server.plumbing.Words;
import dev.nightjar.server.route.Route;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.binder.jvm.JvmMemoryMetrics;
import io.micrometer.core.instrument.binder.jvm.JvmThreadMetrics;
import io.micrometer.core.instrument.binder.system.FileDescriptorMetrics;
import io.micrometer.core.instrument.binder.system.ProcessorMetrics;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import io.vertx.core.http.HttpMethod;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The figures for Prometheus. They are read when it asks, so nothing is recorded in between. */
final class Prometheus {
    private final Nightjar broker;
    private final List<Route> routes;
    private final Nodes nodes;
    private @Nullable PrometheusMeterRegistry registry;

    /** Micrometer holds what it observes weakly, so the values live here, by name and labels. */
    private final Map<List<String>, AtomicLong> values = new HashMap<>();

    Prometheus(Nightjar broker, List<Route> routes, Nodes nodes) {
        this.nodes = nodes;
        this.broker = broker;
        this.routes = routes;
    }

    Operation operation() {
        return Operation.blocking(
                HttpMethod.GET,
                "/metrics",
                Need.VIEW,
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
                    Words.of(cause));
        }
        set(GAUGE, "ready", "Whether the broker can commit", broker.admin().isReady() ? 1 : 0);
        if (broker.admin().isReady()) {
            broker.admin().bridges().forEach(this::set);
            routes.forEach(route -> set(route.status()));
        }
        nodes.all().forEach(this::set);
        return registry().scrape();
    }

    private void set(Cluster.Node node) {
        set(GAUGE, "node_up", "Whether it serves", node.serving() ? 1 : 0, "node", node.name());
        set(GAUGE, "node_leader", "Whether it leads", node.leader() ? 1 : 0, "node", node.name());
        set(GAUGE, "node_clients", "Its connected clients", node.clients(), "node", node.name());
    }

    private void set(BridgeInfo bridge) {
        set(GAUGE, "bridge_up", "Whether it is connected", bridge.connected() ? 1 : 0, "bridge", bridge.name());
        set(GAUGE, "bridge_queued", "Messages that wait for it", bridge.queued(), "bridge", bridge.name());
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
        values.computeIfAbsent(Stream.concat(Stream.of(name), Stream.of(labels)).toList(), unused -> {
                    var holder = new AtomicLong();
                    if (kind == COUNTER) {
                        FunctionCounter.builder(name, holder, AtomicLong::get)
                                .description(meaning)
                                .tags(labels)
                                .register(registry());
                    } else {
                        Gauge.builder(name, holder, AtomicLong::get)
                                .description(meaning)
                                .tags(labels)
                                .register(registry());
                    }
                    return holder;
                })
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
