package dev.nightjar.cluster.internal.raft;

import dev.nightjar.cluster.internal.replica.ReplicatedCommitLog;
import dev.nightjar.storage.internal.ReplicaDirectory;
import java.net.InetSocketAddress;
import java.util.concurrent.ThreadFactory;
import org.apache.ratis.protocol.RaftPeer;

/**
 * What outlives each {@link LocalServer} of a node.
 *
 * @param bind the address to listen on, which may differ from the one by which the others know this node
 */
record NodeParts(
        RaftPeer self,
        InetSocketAddress bind,
        Network network,
        ReplicaDirectory directory,
        NodeFiles files,
        LogSpace space,
        ReplicatedCommitLog log,
        ApplyThrottle throttle,
        ThreadFactory threads) {}
