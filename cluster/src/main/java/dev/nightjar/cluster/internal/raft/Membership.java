package dev.nightjar.cluster.internal.raft;

import static java.util.Objects.requireNonNull;

import dev.nightjar.api.NightjarException;
import dev.nightjar.cluster.internal.replica.ClusterReport;
import dev.nightjar.cluster.internal.replica.PendingEntry;
import dev.nightjar.util.Text;
import java.io.IOException;
import java.time.Duration;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.ratis.client.RaftClient;
import org.apache.ratis.proto.RaftProtos.RaftPeerProto;
import org.apache.ratis.proto.RaftProtos.RaftPeerRole;
import org.apache.ratis.protocol.GroupInfoReply;
import org.apache.ratis.protocol.Message;
import org.apache.ratis.protocol.RaftGroupId;
import org.apache.ratis.protocol.RaftPeer;
import org.apache.ratis.protocol.RaftPeerId;
import org.apache.ratis.protocol.SetConfigurationRequest;
import org.apache.ratis.util.ProtoUtils;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Queries and changes the Raft membership, from a node or from the command line. Its methods block. */
public final class Membership {
    private static final Logger LOG = LoggerFactory.getLogger(Membership.class);
    private static final Duration QUERY_TIMEOUT = Duration.ofSeconds(2);
    private static final Duration CHANGE_TIMEOUT = Duration.ofMinutes(30);
    private static final int ATTEMPTS = 40;
    private static final long PAUSE_MILLIS = 250;

    /**
     * What one node said. It has no info if it is not in the cluster yet, or did not answer.
     *
     * @param outdated whether it runs a release that cannot negotiate a version
     */
    public record Answer(
            RaftPeer peer,
            boolean reached,
            boolean outdated,
            @Nullable GroupInfoReply info) {
        boolean isLeader() {
            return info != null && info.getRoleInfoProto().getRole() == RaftPeerRole.LEADER;
        }

        boolean hasHistory() {
            return info != null
                    && (info.getLogInfoProto().hasLastEntry()
                            || info.getLogInfoProto().hasLastSnapshot());
        }

        public long appliedIndex() {
            return info == null ? -1 : info.getLogInfoProto().getApplied().getIndex();
        }

        public String role() {
            return info != null
                    ? info.getRoleInfoProto().getRole().name().toLowerCase(Locale.ROOT)
                    : outdated ? "outdated" : reached ? "waiting" : "unreachable";
        }
    }

    /** The members, as the leader knows them. */
    record Members(RaftPeer leader, List<RaftPeer> voters, List<RaftPeer> listeners) {
        boolean has(RaftPeerId id) {
            return Stream.concat(voters.stream(), listeners.stream())
                    .anyMatch(peer -> peer.getId().equals(id));
        }
    }

    private final Network network;

    public Membership(Network network) {
        this.network = network;
    }

    /** Asks the configured peers, and then any other members that the most advanced of them names. */
    public List<Answer> survey() {
        List<Answer> first = ask(network.peers());
        Optional<GroupInfoReply> best = first.stream()
                .filter(answer -> answer.info != null)
                .max(Comparator.comparingLong(Answer::appliedIndex))
                .map(Answer::info);
        if (best.isEmpty() || best.get().getGroup().getPeers().isEmpty()) {
            return first;
        }
        Collection<RaftPeer> members = best.get().getGroup().getPeers();
        List<Answer> known =
                first.stream().filter(answer -> members.contains(answer.peer)).toList();
        List<RaftPeer> further =
                members.stream().filter(peer -> !network.peers().contains(peer)).toList();
        return Stream.concat(known.stream(), ask(further).stream())
                .sorted(Comparator.comparing(answer -> answer.peer.getId().toString()))
                .toList();
    }

    private List<Answer> ask(List<RaftPeer> peers) {
        List<CompletableFuture<Answer>> answers = peers.stream()
                .map(peer -> CompletableFuture.supplyAsync(
                        () -> ask(peer), task -> new Thread(task, "nightjar-survey").start()))
                .toList();
        return answers.stream().map(CompletableFuture::join).toList();
    }

    private Answer ask(RaftPeer peer) {
        try (RaftClient client = network.client(peer, QUERY_TIMEOUT)) {
            var groups = client.getGroupManagementApi(peer.getId());
            List<RaftGroupId> ids = groups.list().getGroupIds();
            return new Answer(
                    peer,
                    true,
                    ids.contains(Network.GROUP_BEFORE_VERSIONS),
                    ids.contains(Network.GROUP) ? groups.info(Network.GROUP) : null);
        } catch (IOException | RuntimeException e) {
            LOG.debug("The node {} said nothing of the cluster: {}", peer.getId(), e.toString());
            return new Answer(peer, false, false, null);
        }
    }

    static Optional<Members> members(List<Answer> answers) {
        return answers.stream()
                .filter(Answer::isLeader)
                .max(Comparator.comparingLong(Answer::appliedIndex))
                .flatMap(leader -> requireNonNull(leader.info)
                        .getConf()
                        .map(conf ->
                                new Members(leader.peer, peers(conf.getPeersList()), peers(conf.getListenersList()))));
    }

    private static List<RaftPeer> peers(List<RaftPeerProto> written) {
        return written.stream().map(ProtoUtils::toRaftPeer).toList();
    }

    private Members awaitMembers() throws InterruptedException {
        for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
            Optional<Members> members = members(survey());
            if (members.isPresent()) {
                return members.get();
            }
            Thread.sleep(PAUSE_MILLIS);
        }
        throw new NightjarException(
                "the cluster has no leader, or none that answers; 'nightjar cluster status' tells more");
    }

    public ClusterReport report() throws InterruptedException {
        RaftPeer leader = awaitMembers().leader;
        try (RaftClient client = network.client(leader, QUERY_TIMEOUT)) {
            return ClusterReport.of(client.io()
                    .sendReadOnly(Message.EMPTY)
                    .getMessage()
                    .getContent()
                    .toByteArray());
        } catch (IOException e) {
            throw new NightjarException("the leader gave no report: " + e.getMessage(), e);
        }
    }

    /** Has the leader commit an entry of a node whose own server is not running, and tells whether it did. */
    boolean commit(PendingEntry entry) {
        Optional<Members> members = members(survey());
        if (members.isEmpty()) {
            return false;
        }
        try (RaftClient client = network.client(members.get().leader, QUERY_TIMEOUT)) {
            return client.io().send(LeaderForwarder.toMessage(entry)).isSuccess();
        } catch (IOException e) {
            LOG.debug("An entry did not reach the leader: {}", e.toString());
            return false;
        }
    }

    /** Adds a node that is running, as a listener if it was started as one, and returns once it has caught up. */
    public void add(RaftPeer peer) throws InterruptedException {
        add(peer, false);
    }

    /** Adds a node again. Any log that it has is from an earlier attempt to do so. */
    void readmit(RaftPeer peer) throws InterruptedException {
        add(peer, true);
    }

    private void add(RaftPeer peer, boolean mayHaveLog) throws InterruptedException {
        network.requireSafe(peer);
        Members members = awaitMembers();
        if (members.has(peer.getId())) {
            throw new NightjarException("the cluster already has a node named " + peer.getId());
        }
        Answer answer = ask(peer);
        for (int attempt = 0; answer.info == null && attempt < ATTEMPTS; attempt++) {
            Thread.sleep(PAUSE_MILLIS);
            answer = ask(peer);
        }
        if (answer.info == null || (answer.hasHistory() && !mayHaveLog)) {
            throw new NightjarException("no new node named " + peer.getId() + " answers at " + peer.getAddress()
                    + "; start it first, with an empty data directory");
        }
        boolean votes = answer.info.getRoleInfoProto().getRole() != RaftPeerRole.LISTENER;
        RaftPeer joining = RaftPeer.newBuilder(peer)
                .setStartupRole(votes ? RaftPeerRole.FOLLOWER : RaftPeerRole.LISTENER)
                .build();
        UnaryOperator<List<RaftPeer>> with =
                peers -> Stream.concat(peers.stream(), Stream.of(joining)).toList();
        change(
                members,
                votes ? with.apply(members.voters) : members.voters,
                votes ? members.listeners : with.apply(members.listeners));
    }

    public void remove(RaftPeerId id) throws InterruptedException {
        Members members = awaitMembers();
        UnaryOperator<List<RaftPeer>> without =
                peers -> peers.stream().filter(peer -> !peer.getId().equals(id)).toList();
        List<RaftPeer> voters = without.apply(members.voters);
        if (!members.has(id)) {
            throw new NightjarException("the cluster has no node named " + Text.quote(id.toString()));
        }
        if (2 * ask(voters).stream().filter(Answer::hasHistory).count() <= voters.size()) {
            throw new NightjarException("without " + id + ", too few nodes would be running to make a majority");
        }
        change(members, voters, without.apply(members.listeners));
    }

    private void change(Members before, List<RaftPeer> voters, List<RaftPeer> listeners) {
        try (RaftClient client = network.client(before.leader, CHANGE_TIMEOUT)) {
            client.admin()
                    .setConfiguration(SetConfigurationRequest.Arguments.newBuilder()
                            .setMode(SetConfigurationRequest.Mode.COMPARE_AND_SET)
                            .setServersInCurrentConf(before.voters)
                            .setListenersInCurrentConf(before.listeners)
                            .setServersInNewConf(voters)
                            .setListenersInNewConf(listeners)
                            .build());
        } catch (IOException e) {
            throw new NightjarException(
                    "the members could not be changed: "
                            + Objects.requireNonNullElse(e.getCause(), e).getMessage(),
                    e);
        }
    }
}
