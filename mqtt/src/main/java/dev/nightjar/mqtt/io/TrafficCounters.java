package dev.nightjar.mqtt.io;

/** What one event loop's connections have carried. Only its thread uses it. */
public final class TrafficCounters {
    public long sockets;
    public long connects;
    public long packetsIn;
    public long packetsOut;
    public long messagesIn;
    public long messagesOut;
    public long bytesIn;
    public long bytesOut;
    public long payloadBytesIn;
    public long payloadBytesOut;
}
