package dev.nightjar.mqtt.io;

/** The packets and bytes that one event loop's connections have carried. Only its thread uses it. */
public final class TrafficCounters {
    long packetsIn;
    long packetsOut;
    long bytesIn;
    long bytesOut;

    public long packetsIn() {
        return packetsIn;
    }

    public long packetsOut() {
        return packetsOut;
    }

    public long bytesIn() {
        return bytesIn;
    }

    public long bytesOut() {
        return bytesOut;
    }
}
