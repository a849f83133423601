package dev.nightjar.cluster.internal.raft;

import dev.nightjar.api.NightjarException;
import dev.nightjar.internal.time.Clock;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executor;
import org.apache.ratis.grpc.server.GrpcServicesImpl;
import org.apache.ratis.proto.RaftProtos.ServerRpcProto;
import org.apache.ratis.protocol.RaftPeerId;
import org.apache.ratis.server.RaftServer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Acts when this node or one of its followers hears nothing: connects afresh, and asks the other nodes why. Its method blocks. */
final class PeerWatch {
    private static final Logger LOG = LoggerFactory.getLogger(PeerWatch.class);

    /** Every node proposes an entry each second, so a running cluster is never silent for this long. */
    private static final long SILENT_MILLIS = 2000;

    private static final long SILENT_FOLLOWER_MILLIS = 5000;
    private static final long WARNING_MILLIS = 10_000;
    private static final long REMINDER_MILLIS = 60_000;

    private final NodeParts parts;
    private final Executor background;
    private final Map<RaftPeerId, Long> reconnectAtMillis = new HashMap<>();
    private long committedIndex;
    private long progressAtMillis = Clock.SYSTEM.steadyMillis();
    private long warnAtMillis;

    PeerWatch(NodeParts parts, Executor background) {
        this.parts = parts;
        this.background = background;
    }

    /** Must be called about once a second. It throws if this node is no longer a member. */
    void check(RaftServer.Division division) {
        long now = Clock.SYSTEM.steadyMillis();
        if (division.getRaftLog().getLastCommittedIndex() != committedIndex) {
            committedIndex = division.getRaftLog().getLastCommittedIndex();
            progressAtMillis = now;
            warnAtMillis = 0;
        }
        if (division.getInfo().isLeader()) {
            division.getInfo().getRoleInfoProto().getLeaderInfo().getFollowerInfoList().stream()
                    .filter(follower -> follower.getLastRpcElapsedTimeMs() >= SILENT_FOLLOWER_MILLIS)
                    .map(ServerRpcProto::getId)
                    .forEach(peer -> reconnect(division, RaftPeerId.valueOf(peer.getId()), SILENT_FOLLOWER_MILLIS));
        } else if (now - progressAtMillis >= SILENT_MILLIS && parts.files().isAdmitted()) {
            division.getGroup().getPeers().forEach(peer -> reconnect(division, peer.getId(), SILENT_MILLIS));
            explainSilence(division, now);
        }
    }

    /**
     * After failures, gRPC waits for up to two minutes before it connects again, and Ratis never cuts that short for votes.
     * TCP may take as long to resume a connection after a partition.
     */
    private void reconnect(RaftServer.Division division, RaftPeerId peer, long everyMillis) {
        long now = Clock.SYSTEM.steadyMillis();
        if (now >= reconnectAtMillis.getOrDefault(peer, now)) {
            reconnectAtMillis.put(peer, now + everyMillis);
            var transport = (GrpcServicesImpl) division.getRaftServer().getServerRpc();
            background.execute(() -> transport.getProxies().resetProxy(peer)); // This waits for the old connection.
        }
    }

    private void explainSilence(RaftServer.Division division, long now) {
        List<Membership.Answer> answers = new Membership(parts.network()).survey();
        // Ratis tells a removed voter when it asks for votes, but a listener never asks.
        if (Membership.members(answers.stream()
                        .filter(answer -> answer.appliedIndex() >= committedIndex)
                        .toList())
                .filter(members -> !members.has(division.getId()))
                .isPresent()) {
            throw new NightjarException("it has been removed from the cluster");
        }
        boolean hasLeader = division.getInfo().getLeaderId() != null
                && Membership.members(answers).isPresent();
        if (!hasLeader && now - progressAtMillis >= WARNING_MILLIS && (warnAtMillis == 0 || now >= warnAtMillis)) {
            warnAtMillis = now + REMINDER_MILLIS;
            warn(answers.stream()
                    .filter(Membership.Answer::outdated)
                    .map(answer -> answer.peer().getId().toString())
                    .toList());
        }
    }

    /** Ratis's own messages about a missing leader are too noisy to show. */
    private void warn(List<String> outdated) {
        if (outdated.isEmpty()) {
            LOG.warn(
                    "This node hears from no leader. Either too few nodes run, or its address ({}, bound to {}) or its certificates are not the ones that the others know",
                    parts.self().getAddress(),
                    parts.bind().getHostString() + ":" + parts.bind().getPort());
        } else {
            LOG.warn(
                    "This node stays out, because the release of {} is too old to work with this one. Stop and upgrade every node",
                    String.join(" and ", outdated));
        }
    }
}
