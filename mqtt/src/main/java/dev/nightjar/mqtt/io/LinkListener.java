package dev.nightjar.mqtt.io;

/** What a {@link Link} reports to. It is called on the link's event loop. */
public interface LinkListener {
    /** Takes received bytes, which it may change and does not keep. */
    void onBytes(byte[] data, int length);

    /** Called when the link, which had bytes stuck, has sent them. */
    void onWritable();

    /** Called when the link has closed. What was received before is still handled. */
    void onClosed();

    /** Called when TLS, WebSocket or whatever else lies beneath MQTT has failed. */
    void onBroken(String explanation);

    /** Called when a proxy has told the link the client's address. */
    default void onProxyHeader() {}

    /** Reports how many received bytes the link holds that it cannot pass on yet. */
    default void onLinkHolds(long bytes) {}
}
