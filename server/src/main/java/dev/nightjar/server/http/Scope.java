package dev.nightjar.server.http;

import java.util.regex.Pattern;

/** The parts of the API to which a key can be limited, under EMQX's names. */
public enum Scope {
    ACCESS_CONTROL("authentication", "authorization"),
    CONNECTIONS("banned", "clients", "departures", "subscriptions", "topics", "mqtt/retainer"),
    PUBLISH("publish", "request", "/mqtt/messages"),
    DATA_INTEGRATION("bridges", "routes"),
    MONITORING("figures", "queues", "traces", "/metrics"),
    CLUSTER_OPERATIONS("nodes");

    private final Pattern paths;

    Scope(String... paths) {
        this.paths = Pattern.compile("(/api/v5/)?(" + String.join("|", paths) + ")(/.*)?");
    }

    boolean covers(String path) {
        return paths.matcher(path).matches();
    }
}
