package dev.nightjar.io;

import dev.nightjar.admin.Metric;
import java.util.Map;

/** What one event loop's connections have carried. Only its thread uses it. */
public final class Traffic {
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

    public Map<Metric, Long> figures() {
        return Map.of(
                Metric.SOCKETS,
                sockets,
                Metric.CONNECTS,
                connects,
                Metric.PACKETS_RECEIVED,
                packetsIn,
                Metric.PACKETS_SENT,
                packetsOut,
                Metric.MESSAGES_RECEIVED,
                messagesIn,
                Metric.MESSAGES_SENT,
                messagesOut,
                Metric.BYTES_RECEIVED,
                bytesIn,
                Metric.BYTES_SENT,
                bytesOut,
                Metric.PAYLOAD_BYTES_RECEIVED,
                payloadBytesIn,
                Metric.PAYLOAD_BYTES_SENT,
                payloadBytesOut);
    }
}
