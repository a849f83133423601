package dev.nightjar.server.http;

import java.util.regex.Pattern;

/** The parts of the API to which the fourth field of a key's line can limit it. They have EMQX's names. */
public enum Scope {
    CONNECTIONS("clients", "departures", "subscriptions", "topics", "mqtt/retainer"),
    PUBLISH("publish", "request", "/mqtt/messages"),
    DATA_INTEGRATION("bridges", "routes"),
    MONITORING("figures", "queues", "traces", "/metrics"),
    CLUSTER_OPERATIONS("nodes");

    private final Pattern paths;

    Scope(String... paths) {
        this.paths = Pattern.compile("(/api/v5/)?(" + String.join("|", paths) + ")(/.*)?");
    }

    boolean covers(Operation operation) {
        return paths.matcher(operation.path()).matches();
    }
}
