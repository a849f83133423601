package dev.nightjar;

import dev.nightjar.admin.Metric;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;

/** Describes the broker's metrics as Mosquitto's {@code $SYS} topics. Each call is one interval later. */
final class SystemTopics {
    private static final String ROOT = "$SYS/broker/";
    private static final int[] LOAD_MINUTES = {1, 5, 15};

    private final double intervalMinutes;
    private final String version;
    private final Map<String, Double> loads = new HashMap<>();
    private Map<Metric, Long> before = Map.of();

    SystemTopics(Duration interval, String version) {
        this.version = version;
        intervalMinutes = interval.toMillis() / 60_000.0;
    }

    Map<String, String> next(Map<Metric, Long> metrics) {
        var values = new LinkedHashMap<String, String>();
        values.put(ROOT + "version", "nightjar version " + version);
        values.put(ROOT + "uptime", metrics.get(Metric.UPTIME_SECONDS) + " seconds");
        metrics.forEach((metric, value) -> {
            metric.topics().forEach(topic -> values.put(ROOT + topic, value.toString()));
            double perMinute = (value - before.getOrDefault(metric, value)) / intervalMinutes;
            metric.loadTopic().ifPresent(topic -> addLoads(values, ROOT + "load/" + topic, perMinute));
        });
        before = metrics;
        return values;
    }

    private void addLoads(Map<String, String> values, String stem, double perMinute) {
        for (int minutes : LOAD_MINUTES) {
            String topic = stem + "/" + minutes + "min";
            double load =
                    perMinute + Math.exp(-intervalMinutes / minutes) * (loads.getOrDefault(topic, 0.0) - perMinute);
            loads.put(topic, load);
            values.put(topic, String.format(Locale.ROOT, "%.2f", load));
        }
    }
}
