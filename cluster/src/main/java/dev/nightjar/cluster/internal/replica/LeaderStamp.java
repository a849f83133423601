package dev.nightjar.cluster.internal.replica;

import dev.nightjar.internal.time.BrokerTime;
import dev.nightjar.mqtt.codec.Reader;
import dev.nightjar.mqtt.codec.Writer;

/**
 * What the leader puts before each entry.
 *
 * @param time the cluster's time and the leader's time of day when it accepted the entry
 * @param takeSnapshot whether a leader before version 5 asked for a snapshot after the entry
 */
public record LeaderStamp(BrokerTime time, boolean takeSnapshot) {
    private static final int TAKE_SNAPSHOT = 1;
    /** Not set in format 1, where the time of day was the cluster's time. */
    private static final int HAS_CLUSTER_TIME = 2;

    public byte[] toBytes() {
        return new Writer()
                .i64(time.wallMillis())
                .u8(HAS_CLUSTER_TIME | (takeSnapshot ? TAKE_SNAPSHOT : 0))
                .i64(time.millis())
                .toBytes();
    }

    static LeaderStamp read(Reader in) {
        long wallMillis = in.i64();
        int flags = in.u8();
        long millis = (flags & HAS_CLUSTER_TIME) != 0 ? in.i64() : wallMillis;
        return new LeaderStamp(new BrokerTime(millis, wallMillis), (flags & TAKE_SNAPSHOT) != 0);
    }
}
