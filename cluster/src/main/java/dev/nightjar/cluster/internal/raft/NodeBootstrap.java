package dev.nightjar.cluster.internal.raft;

import dev.nightjar.api.NightjarException;
import dev.nightjar.cluster.internal.replica.ClusterVersion;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import org.apache.ratis.proto.RaftProtos.RaftPeerRole;
import org.apache.ratis.protocol.RaftGroup;
import org.apache.ratis.protocol.RaftPeer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Brings a node with an empty data directory into a cluster. Ratis would let it vote at once, but it may be a member that
 * has lost its disk, and with it its votes and the entries that it acknowledged. So it founds a cluster only when all of
 * its peers say that they have none. Otherwise it is removed and added as a new member, which votes only once it has
 * caught up.
 */
final class NodeBootstrap {
    private static final Logger LOG = LoggerFactory.getLogger(NodeBootstrap.class);
    private static final long PAUSE_MILLIS = 200;

    /** The node that is being started. */
    interface LocalNode {
        /** Starts the Raft group: with the founding members, or with none until a leader makes contact. */
        void open(RaftGroup group) throws IOException;

        boolean isMember();
    }

    private final RaftPeer self;
    private final Network network;
    private final Membership membership;
    private final NodeFiles files;
    private final LocalNode localNode;
    private String waitingFor = "";

    NodeBootstrap(RaftPeer self, Network network, NodeFiles files, LocalNode localNode) {
        this.files = files;
        this.self = self;
        this.network = network;
        this.localNode = localNode;
        membership = new Membership(network);
    }

    void run() throws IOException, InterruptedException {
        while (true) {
            List<Membership.Answer> answers = membership.survey();
            Optional<Membership.Members> members = Membership.members(answers);
            if (members.isPresent() && isNewEnough()) {
                join(members.get());
                return;
            }
            if (answers.stream().anyMatch(Membership.Answer::outdated)) {
                await("the other nodes to be upgraded, since their release is too old to work with this one");
                continue;
            }
            boolean exists = answers.stream().anyMatch(Membership.Answer::hasHistory);
            if (votes()
                    && !exists
                    && answers.stream().filter(Membership.Answer::reached).count()
                            >= network.peers().size()) {
                files.admit(self.getId().toString());
                localNode.open(RaftGroup.valueOf(Network.GROUP, network.peers()));
                return;
            }
            await(exists || !votes() ? "the other nodes to elect a leader" : "all of its peers to start");
        }
    }

    /** Returns false if the leader did not say which version the cluster runs at, and fails if this release is too old for it. */
    private boolean isNewEnough() throws InterruptedException {
        int version;
        try {
            version = membership.report().version();
        } catch (NightjarException e) {
            LOG.debug("The cluster's version is not known yet", e);
            return false;
        }
        ClusterVersion.require(version);
        return true;
    }

    private void join(Membership.Members members) throws IOException, InterruptedException {
        boolean replaces = members.has(self.getId()) || files.wasMember();
        if (replaces) {
            files.noteWasMember();
            LOG.info(
                    "This node has none of the cluster's data, so it leaves the cluster and joins again as a new member");
            retryUntil(() -> membership.remove(self.getId()), false);
        }
        // Ratis takes a listener's role from the group that it starts with.
        localNode.open(votes() ? RaftGroup.valueOf(Network.GROUP) : RaftGroup.valueOf(Network.GROUP, self));
        if (replaces) {
            retryUntil(() -> membership.readmit(self), true);
        }
        while (!localNode.isMember()) {
            await("'nightjar cluster add " + self.getId() + "=" + self.getAddress() + "'");
        }
        files.admit(self.getId().toString());
    }

    private boolean votes() {
        return self.getStartupRole() != RaftPeerRole.LISTENER;
    }

    private interface Change {
        void make() throws InterruptedException;
    }

    /** Checks the membership before each attempt, since a change may have been made although its answer was lost. */
    private void retryUntil(Change change, boolean thenMember) throws InterruptedException {
        while (!Membership.members(membership.survey())
                .map(members -> members.has(self.getId()))
                .equals(Optional.of(thenMember))) {
            try {
                change.make();
            } catch (NightjarException e) {
                await("the leader: " + e.getMessage());
            }
        }
    }

    private void await(String what) throws InterruptedException {
        if (!what.equals(waitingFor)) {
            LOG.info("This node waits for {}", what);
        }
        waitingFor = what;
        Thread.sleep(PAUSE_MILLIS);
    }
}
