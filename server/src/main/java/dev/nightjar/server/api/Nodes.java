package dev.nightjar.server.api;

import dev.nightjar.Admin;
import dev.nightjar.admin.Metric;
import dev.nightjar.cluster.Cluster;
import dev.nightjar.server.http.Json;
import dev.nightjar.server.http.Operation;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The nodes of the cluster, or the only one. */
record Nodes(Admin admin, @Nullable Cluster cluster) {
    List<Cluster.Node> all() {
        return cluster != null
                ? cluster.nodes()
                : List.of(new Cluster.Node(
                        admin.node(),
                        "",
                        true,
                        admin.isReady(),
                        admin.figures().getOrDefault(Metric.CLIENTS_CONNECTED, 0L)));
    }

    Operation operation() {
        return Operation.view(
                "/api/v5/nodes",
                call -> Json.array(all().stream()
                        .map(node -> Json.object()
                                .put("node", node.name())
                                .put("address", node.address())
                                .put("node_status", node.serving() ? "running" : "stopped")
                                .put("leader", node.leader())
                                .put("local", node.name().equals(admin.node()))
                                .put("connections", node.clients()))));
    }
}
