package dev.nightjar.mqtt.topic;

/** Whatever subscribes: a connected client, a durable session or a shared group. */
public abstract class Recipient {
    /** Where an {@link Recipients} last put this recipient, which finds overlapping subscriptions without a map. */
    int slot;

    private volatile Lag lag = Lag.NONE;

    /** Any thread may call this. */
    public final Lag lag() {
        return lag;
    }

    public final void setLag(Lag current) {
        lag = current;
    }

    /** Returns the client id to compare for No Local. */
    public abstract String clientId();
}
