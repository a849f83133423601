package dev.nightjar.server.api;

import dev.nightjar.Admin;
import dev.nightjar.Nightjar;
import dev.nightjar.admin.Metric;
import dev.nightjar.cluster.Cluster;
import dev.nightjar.server.http.Call;
import dev.nightjar.server.http.Operations;
import dev.nightjar.server.http.Permission;
import dev.nightjar.server.http.Reply;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Reports health, metrics, and the state of nodes. */
record StatusApi(Nightjar broker, @Nullable Cluster cluster) {
    record StatusJson(String nodeName, String relVsn, String brokerStatus, String appStatus) {}

    record NodeJson(String node, String address, String nodeStatus, boolean leader, boolean local, long connections) {}

    void addTo(Operations api) {
        api.instant("GET", "/health/live", Permission.NOTHING, call -> Reply.text(200, "live\n"));
        api.instant("GET", "/health/ready", Permission.NOTHING, call -> readiness());
        api.instant("GET", "/status", Permission.NOTHING, this::status);
        api.instant("GET", "/api/v5/status", Permission.NOTHING, this::status);
        api.view("/api/v5/figures", call -> metrics());
        api.view("/api/v5/nodes", call -> nodes().stream().map(this::toJson).toList());
        api.view("/api/v5/nodes/warnings", call -> warnings());
    }

    private Reply readiness() {
        return broker.admin().isReady() ? Reply.text(200, "ready\n") : Reply.text(503, "not ready\n");
    }

    private List<String> warnings() {
        return cluster == null ? List.of() : cluster.warnings();
    }

    /** Scripts that were written for EMQX look for its exact words. */
    private Reply status(Call call) {
        boolean ready = broker.admin().isReady();
        String running = ready ? "running" : "not_running";
        String node = broker.admin().node();
        return call.choice("format", "text", "json").equals(Optional.of("json"))
                ? Reply.json(ready ? 200 : 503, new StatusJson(node, Nightjar.version(), "started", running))
                : Reply.text(ready ? 200 : 503, "Node " + node + " is started\nemqx is " + running);
    }

    private Map<String, Object> metrics() {
        var metrics = new LinkedHashMap<String, Object>();
        broker.admin().figures().forEach((metric, value) -> metrics.put(metric.key(), value));
        metrics.put("discards", ClientJson.discards(broker.discards()));
        return metrics;
    }

    /** Returns the members of the cluster, or this broker alone. */
    List<Cluster.Node> nodes() {
        if (cluster != null) {
            return cluster.nodes();
        }
        Admin admin = broker.admin();
        long clients = admin.figures().getOrDefault(Metric.CLIENTS_CONNECTED, 0L);
        return List.of(new Cluster.Node(admin.node(), "", true, admin.isReady(), clients));
    }

    private NodeJson toJson(Cluster.Node node) {
        String status = node.serving() ? "running" : "stopped";
        boolean local = node.name().equals(broker.admin().node());
        return new NodeJson(node.name(), node.address(), status, node.leader(), local, node.clients());
    }
}
