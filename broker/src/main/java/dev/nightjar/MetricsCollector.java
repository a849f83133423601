package dev.nightjar;

import dev.nightjar.admin.Metric;
import dev.nightjar.internal.session.BrokerLoop;
import dev.nightjar.internal.session.Engine;
import dev.nightjar.internal.state.StateView;
import dev.nightjar.internal.time.Clock;
import java.util.EnumMap;
import java.util.Map;
import java.util.concurrent.Executor;

/** Gathers every {@link Metric} from where it is kept. */
final class MetricsCollector {
    private final Engine engine;
    private final Inspector inspector;
    private final long startedAtMillis = Clock.SYSTEM.steadyMillis();
    private final RetainedCount retained;

    MetricsCollector(Engine engine, Inspector inspector, Executor background) {
        retained = new RetainedCount(inspector, background);
        this.engine = engine;
        this.inspector = inspector;
    }

    /** While nothing can be committed, the metrics of the state are left out. */
    Map<Metric, Long> all() {
        var all = new EnumMap<Metric, Long>(Metric.class);
        if (engine.log().isReady()) {
            all.putAll(inspector.read(StateView::metrics));
            all.put(Metric.RETAINED_MESSAGES, retainedCount());
        }
        inspector
                .askLoops(BrokerLoop::metrics)
                .forEach(own -> own.forEach((metric, value) -> all.merge(metric, value, Long::sum)));
        all.putAll(engine.log().metrics());
        all.put(
                Metric.MESSAGES_DISCARDED,
                engine.discards().totals().values().stream()
                        .mapToLong(Long::longValue)
                        .sum());
        Runtime jvm = Runtime.getRuntime();
        all.put(Metric.HEAP_BYTES, jvm.totalMemory() - jvm.freeMemory());
        all.put(Metric.HEAP_LIMIT_BYTES, jvm.maxMemory());
        all.put(Metric.UPTIME_SECONDS, (Clock.SYSTEM.steadyMillis() - startedAtMillis) / 1000);
        return all;
    }

    long retainedCount() {
        return retained.get();
    }
}
