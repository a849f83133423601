package dev.nightjar.cluster.raft;

import dev.nightjar.api.NightjarException;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import org.apache.ratis.proto.RaftProtos.RaftPeerRole;
import org.apache.ratis.protocol.RaftGroup;
import org.apache.ratis.protocol.RaftPeer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Gets a node with an empty folder into a cluster. Ratis would let it vote at once, but it may be a member that has lost its
 * disk, and with it its votes and the entries that it vouched for. So it founds a cluster only when all its peers say that they have none, and
 * otherwise leaves the cluster and is added as a new member, which votes only once it has caught up.
 */
final class Admission {
    private static final Logger LOG = LoggerFactory.getLogger(Admission.class);
    private static final long PAUSE_MILLIS = 200;

    /** What the node does for it. */
    interface Candidate {
        /** Starts Ratis's group: with the founders, or with nobody until a leader calls. */
        void open(RaftGroup group) throws IOException;

        boolean isMember();
    }

    private final RaftPeer self;
    private final Network network;
    private final Membership membership;
    private final NodeFiles files;
    private final Candidate candidate;
    private String waitingFor = "";

    Admission(RaftPeer self, Network network, NodeFiles files, Candidate candidate) {
        this.files = files;
        this.self = self;
        this.network = network;
        this.candidate = candidate;
        membership = new Membership(network);
    }

    void run() throws IOException, InterruptedException {
        while (true) {
            List<Membership.Answer> answers = membership.survey();
            Optional<Membership.Members> members = Membership.members(answers);
            if (members.isPresent()) {
                join(members.get());
                return;
            }
            boolean exists = answers.stream().anyMatch(Membership.Answer::hasHistory);
            if (votes()
                    && !exists
                    && answers.stream().filter(Membership.Answer::reached).count()
                            >= network.peers().size()) {
                files.admit(self.getId().toString());
                candidate.open(RaftGroup.valueOf(Network.GROUP, network.peers()));
                return;
            }
            await(exists || !votes() ? "the other nodes to elect a leader" : "all of its peers to start");
        }
    }

    private void join(Membership.Members members) throws IOException, InterruptedException {
        boolean replaces = members.has(self.getId()) || files.wasMember();
        if (replaces) {
            files.noteWasMember();
            LOG.info(
                    "This node has none of the cluster's data, so it leaves the cluster and joins again as a new member");
            insist(() -> membership.remove(self.getId()), false);
        }
        // Ratis takes a listener's role from the group that it starts with.
        candidate.open(votes() ? RaftGroup.valueOf(Network.GROUP) : RaftGroup.valueOf(Network.GROUP, self));
        if (replaces) {
            insist(() -> membership.readmit(self), true);
        }
        while (!candidate.isMember()) {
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

    /** A change may have been made although its answer was lost. */
    private void insist(Change change, boolean thenMember) throws InterruptedException {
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
