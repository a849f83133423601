package dev.nightjar.cluster.internal.raft;

import static org.apache.ratis.server.RaftServerConfigKeys.LeaderElection;
import static org.apache.ratis.server.RaftServerConfigKeys.Log;
import static org.apache.ratis.server.RaftServerConfigKeys.Rpc;
import static org.apache.ratis.server.RaftServerConfigKeys.Snapshot;

import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.apache.ratis.RaftConfigKeys;
import org.apache.ratis.conf.RaftProperties;
import org.apache.ratis.grpc.GrpcConfigKeys;
import org.apache.ratis.server.RaftServerConfigKeys;
import org.apache.ratis.util.SizeInBytes;
import org.apache.ratis.util.TimeDuration;

/** The Ratis settings whose defaults do not suit a broker. */
final class RaftSettings {
    private RaftSettings() {}

    static RaftProperties of(InetSocketAddress bind, Path directory, long segmentBytes) {
        var properties = new RaftProperties();
        RaftServerConfigKeys.setStorageDir(properties, List.of(directory.toFile()));
        GrpcConfigKeys.Server.setHost(properties, bind.getHostString());
        GrpcConfigKeys.Server.setPort(properties, bind.getPort());
        RaftConfigKeys.Rpc.setType(properties, new PromptCommitRpc());
        // Replicas drop repeats, so Ratis need not remember its replies.
        RaftServerConfigKeys.RetryCache.setExpiryTime(properties, millis(1000));
        // Entries may wait for room on the thread that reads them, so the server shares none with the clients.
        GrpcConfigKeys.Server.setWorkerGroupSize(properties, 4);
        GrpcConfigKeys.setFlowControlWindow(properties, SizeInBytes.valueOf("8MB"));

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
        // If a follower goes away during a transfer, Ratis sends it nothing more until the product of these two has
        // passed.
        GrpcConfigKeys.Server.setInstallSnapshotRequestElementLimit(properties, 4);
        GrpcConfigKeys.Server.setInstallSnapshotRequestTimeout(properties, millis(1500));
        Log.Appender.setSnapshotChunkSizeMax(properties, SizeInBytes.valueOf("1MB"));
        Log.setSegmentSizeMax(properties, SizeInBytes.valueOf(segmentBytes));
        // Zeros written ahead make a small sync cheap, but each that is synced doubles the writing.
        Log.setPreallocatedSize(properties, SizeInBytes.valueOf("128KB"));
        Log.setSegmentCacheNumMax(properties, 2);
        Log.setSegmentCacheSizeMax(properties, SizeInBytes.valueOf("16MB"));
        Log.setLogMetadataEnabled(properties, false);

        // Replicas take their snapshots themselves, and LogPurger then shortens the log.
        Snapshot.setTriggerWhenStopEnabled(properties, false);
        Log.setPurgeGap(properties, 1);
        return properties;
    }

    private static TimeDuration millis(long count) {
        return TimeDuration.valueOf(count, TimeUnit.MILLISECONDS);
    }
}
