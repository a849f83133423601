package dev.nightjar.admin;

import java.util.List;
import java.util.Locale;
import java.util.Optional;

/** Every metric that the broker keeps. Prometheus, {@code $SYS} and the HTTP API all read this list. */
public enum Metric {
    SOCKETS(Kind.COUNTER, "Connections opened", "", "sockets"),
    CONNECTS(Kind.COUNTER, "Clients accepted", "", "connections"),
    PACKETS_RECEIVED(Kind.COUNTER, "Packets of any type received", "messages/received", "messages/received"),
    PACKETS_SENT(Kind.COUNTER, "Packets of any type sent", "messages/sent", "messages/sent"),
    MESSAGES_RECEIVED(Kind.COUNTER, "Messages received", "publish/messages/received", "publish/received"),
    MESSAGES_SENT(Kind.COUNTER, "Messages sent", "publish/messages/sent", "publish/sent"),
    MESSAGES_DISCARDED(Kind.COUNTER, "Messages discarded", "publish/messages/dropped", "publish/dropped"),
    BYTES_RECEIVED(Kind.COUNTER, "MQTT bytes received", "bytes/received", "bytes/received"),
    BYTES_SENT(Kind.COUNTER, "MQTT bytes sent", "bytes/sent", "bytes/sent"),
    PAYLOAD_BYTES_RECEIVED(Kind.COUNTER, "Payload bytes received", "publish/bytes/received", ""),
    PAYLOAD_BYTES_SENT(Kind.COUNTER, "Payload bytes sent", "publish/bytes/sent", ""),
    SESSIONS_EXPIRED(Kind.COUNTER, "Durable sessions that expired", "clients/expired", ""),
    COMMITS(Kind.COUNTER, "Batches committed", "", ""),
    COMMIT_MICROSECONDS(Kind.COUNTER, "Time spent committing", "", ""),
    CLIENTS_CONNECTED(Kind.GAUGE, "Connected clients", "clients/connected,clients/active", ""),
    CLIENTS_OFFLINE(Kind.GAUGE, "Sessions whose client is offline", "clients/disconnected,clients/inactive", ""),
    SESSIONS(Kind.GAUGE, "Sessions, connected or offline", "clients/total", ""),
    CLIENTS_PEAK(Kind.GAUGE, "The most clients that were connected at once", "clients/maximum", ""),
    SUBSCRIPTIONS(Kind.GAUGE, "Subscriptions that are not shared", "subscriptions/count", ""),
    SHARED_SUBSCRIPTIONS(Kind.GAUGE, "Memberships of shared groups", "shared_subscriptions/count", ""),
    RETAINED_MESSAGES(Kind.GAUGE, "Retained messages", "retained messages/count", ""),
    QUEUED_MESSAGES(Kind.GAUGE, "Messages in queues", "messages/stored,store/messages/count", ""),
    QUEUED_BYTES(Kind.GAUGE, "The size of the messages in queues", "store/messages/bytes", ""),
    BUFFERED_BYTES(Kind.GAUGE, "Memory in backlogs and unfinished packets", "", ""),
    STORE_BYTES(Kind.GAUGE, "The size of the store", "", ""),
    STORE_CAPACITY_BYTES(Kind.GAUGE, "The size at which the store is full", "", ""),
    HEAP_BYTES(Kind.GAUGE, "Heap in use", "heap/current", ""),
    HEAP_LIMIT_BYTES(Kind.GAUGE, "The most heap that the JVM may use", "heap/maximum", ""),
    UPTIME_SECONDS(Kind.GAUGE, "Time since the start", "", "");

    /** A counter only rises, from 0 at the broker's start. */
    public enum Kind {
        COUNTER,
        GAUGE
    }

    private final Kind kind;
    private final String meaning;
    private final String topics;
    private final String load;

    Metric(Kind kind, String meaning, String topics, String load) {
        this.kind = kind;
        this.meaning = meaning;
        this.topics = topics;
        this.load = load;
    }

    /** Tells whether this is a counter or a gauge. */
    public Kind kind() {
        return kind;
    }

    /** Describes the metric in words. */
    public String meaning() {
        return meaning;
    }

    /** Returns its name in the HTTP API, on which its Prometheus name is based. */
    public String key() {
        return name().toLowerCase(Locale.ROOT);
    }

    /** Returns its topics below {@code $SYS/broker/}. */
    public List<String> topics() {
        return topics.isEmpty() ? List.of() : List.of(topics.split(","));
    }

    /** Returns where its averages stand below {@code $SYS/broker/load/}, if it has any. */
    public Optional<String> loadTopic() {
        return Optional.of(load).filter(topic -> !topic.isEmpty());
    }
}
