package dev.nightjar.api;

/** The broker's adjustable limits. docs/limits.md says what happens past each. */
public enum Limit {
    PACKET_BYTES(16 << 20, 64, 268_435_460, "The largest packet that a client may send"),
    RECEIVE_MAXIMUM(1024, 1, 65_535, "The QoS 1 and 2 messages that an MQTT 5 client may have unacknowledged"),
    TOPIC_ALIASES(1024, 0, 65_535, "The topic aliases that a client may set"),
    SUBSCRIPTIONS_PER_CLIENT(200_000, 1, Integer.MAX_VALUE, "The subscriptions that a client may have"),
    CONNECTIONS(1_000_000, 1, Integer.MAX_VALUE, "The connections on all listeners together"),
    CONNECT_TIMEOUT_SECONDS(10, 1, 3600, "The time from opening a connection to being authenticated"),
    WAITING_LOGINS(50_000, 1, Integer.MAX_VALUE, "The logins that may wait for their turn with the authenticator"),
    BACKLOG_BYTES_PER_CLIENT(32 << 20, 1 << 10, Long.MAX_VALUE, "What may wait in memory for one subscriber"),
    QUEUED_MESSAGES_PER_SESSION(0, 0, Long.MAX_VALUE, "What may be queued for one durable session; 0 for no cap"),
    MAX_SESSION_EXPIRY_SECONDS(
            0, 0, 0xFFFF_FFFEL, "The longest that a session outlives its connection; 0 for no limit"),
    STORE_BYTES(0, 0, Long.MAX_VALUE, "The size of the store; 0 for the whole disk or, in memory, 1/8 of the heap");

    private final String meaning;
    private final long defaultValue;
    private final long least;
    private final long most;

    Limit(long defaultValue, long least, long most, String meaning) {
        this.meaning = meaning;
        this.defaultValue = defaultValue;
        this.least = least;
        this.most = most;
    }

    /** Describes the limit in words. */
    public String meaning() {
        return meaning;
    }

    /** Returns the value that applies unless another is set. */
    public long defaultValue() {
        return defaultValue;
    }

    /** Returns the highest value that this limit can be given. */
    public long maximum() {
        return most;
    }

    /** Returns the value if it is in this limit's range, and throws otherwise. */
    public long check(long value) {
        if (value < least || value > most) {
            throw new IllegalArgumentException("%s must be from %d to %d, not %d".formatted(this, least, most, value));
        }
        return value;
    }
}
