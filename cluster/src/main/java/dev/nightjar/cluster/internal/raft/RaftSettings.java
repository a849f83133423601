package dev.nightjar.cluster.internal.raft;

import static org.apache.ratis.server.RaftServerConfigKeys.LeaderElection;
import static org.apache.ratis.server.RaftServerConfigKeys.Log;
import static org.apache.ratis.server.RaftServerConfigKeys.Rpc;
import static org.apache.ratis.server.RaftServerConfigKeys.Snapshot;

import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.apache.ratis.conf.RaftProperties;
import org.apache.ratis.grpc.GrpcConfigKeys;
import org.apache.ratis.protocol.RaftPeer;
import org.apache.ratis.server.RaftServerConfigKeys;
import org.apache.ratis.util.SizeInBytes;
import org.apache.ratis.util.TimeDuration;

/** The Ratis settings whose defaults do not suit a broker. */
final class RaftSettings {
    private RaftSettings() {}

    static RaftProperties of(RaftPeer self, Path directory) {
        var properties = new RaftProperties();
        RaftServerConfigKeys.setStorageDir(properties, List.of(directory.toFile()));
        GrpcConfigKeys.Server.setHost(properties, Network.host(self));
        GrpcConfigKeys.Server.setPort(properties, Network.port(self));

        Rpc.setTimeoutMin(properties, millis(750));
        Rpc.setTimeoutMax(properties, millis(1500));
        Rpc.setFirstElectionTimeoutMin(properties, millis(300));
        Rpc.setFirstElectionTimeoutMax(properties, millis(900));
        LeaderElection.setLeaderStepDownWaitTime(properties, millis(1000));
        RaftServerConfigKeys.setStagingTimeout(properties, millis(20_000));
        // A process that was frozen catches up like any other, rather than shutting down.
        RaftServerConfigKeys.setCloseThreshold(properties, TimeDuration.valueOf(3650, TimeUnit.DAYS));

        Log.Appender.setWaitTimeMin(properties, TimeDuration.ZERO);
        Log.Appender.setRetryPolicy(properties, "10ms,10, 200ms,2000000000");
        Log.Appender.setSnapshotChunkSizeMax(properties, SizeInBytes.valueOf("2MB"));
        GrpcConfigKeys.Server.setInstallSnapshotRequestTimeout(properties, millis(60_000));
        Log.setSegmentSizeMax(properties, SizeInBytes.valueOf("8MB"));
        Log.setSegmentCacheNumMax(properties, 2);
        Log.setSegmentCacheSizeMax(properties, SizeInBytes.valueOf("16MB"));
        // Without these entries, a follower would hear of a commit only with the next heartbeat.
        Log.setLogMetadataEnabled(properties, true);

        // An entry in the log triggers each snapshot. These settings only make Ratis notice one promptly.
        Snapshot.setAutoTriggerEnabled(properties, true);
        Snapshot.setAutoTriggerThreshold(properties, 1);
        Log.setPurgeUptoSnapshotIndex(properties, true);
        Log.setPurgeGap(properties, 1);
        Log.setPurgePreservationLogNum(properties, 64);
        return properties;
    }

    private static TimeDuration millis(long count) {
        return TimeDuration.valueOf(count, TimeUnit.MILLISECONDS);
    }
}
