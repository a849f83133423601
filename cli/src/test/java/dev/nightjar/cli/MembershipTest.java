package dev.nightjar.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.nightjar.Nightjar;
import dev.nightjar.NightjarBuilder;
import dev.nightjar.admin.SessionInfo;
import dev.nightjar.testing.Hello;
import dev.nightjar.testing.TestClient;
import java.nio.file.Files;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Who may become a member of a cluster, and what becomes of one that is no longer. The nodes are real processes. */
class MembershipTest extends WithNodes {

    @ParameterizedTest
    @ValueSource(
            strings = {
                "peers = ['a=127.0.0.1:7001', 'b=192.0.2.1:7001']",
                "cluster_bind = '0.0.0.0'\npeers = ['a=127.0.0.1:7001']"
            })
    void addressesOffLoopbackNeedCertificates(String settings) throws Exception {
        Files.writeString(directory.resolve("n.toml"), "node = 'a'\n" + settings);
        assertThat(NightjarCommand.run(2, directory, "check", "n.toml").getFirst())
                .contains("n.toml:2", "cluster_tls");
    }

    @Test
    void foundersWaitForEachOther() throws Exception {
        List<NodeProcess> founders = nodes.named("a", "b");
        NodeProcess first = founders.getFirst();
        first.start(founders);
        first.awaitLog("waits for all of its peers");
        assertThat(nodes.administer(1, first, "status")).anyMatch(line -> line.contains("waiting"));
        founders.getLast().start(founders);
        first.awaitReady();
    }

    @Test
    void aNodeWithAHistoryOfItsOwnIsNotAdded() throws Exception {
        List<NodeProcess> both = nodes.named("a", "b");
        for (NodeProcess node : both) {
            Nodes.start(List.of(node));
        }
        assertThat(nodes.administer(1, both.getFirst(), "add", NodeProcess.peers(List.of(both.getLast()))))
                .anyMatch(line -> line.contains("empty data directory"));
    }

    @Test
    void aRefusedSeedKeepsItsData() throws Exception {
        List<NodeProcess> both = nodes.named("a", "b");
        NodeProcess member = both.getFirst();
        NodeProcess seed = both.getLast();
        Nodes.start(List.of(member));
        member.client(Hello.durable("resident")).disconnect();
        assertThat(member.http
                        .post("clients/kickout/bulk", "['" + "x".repeat(70_000) + "']")
                        .status())
                .as("an id that is too long for the log")
                .isEqualTo(204);
        NightjarBuilder single = Nightjar.builder().port(0).dataDirectory(directory.resolve("b"));
        try (Nightjar alone = single.start()) {
            TestClient.connect(alone.port(), Hello.durable("sleeper")).disconnect();
        }
        seed.start(both, "--votes=false");
        seed.awaitLog("cluster add b=");
        nodes.administer(0, member, "add", NodeProcess.peers(List.of(seed)));
        assertThat(seed.child.status()).isOne();
        try (Nightjar alone = single.start()) {
            assertThat(alone.admin().sessions()).map(SessionInfo::clientId).containsExactly("sleeper");
        }
    }

    @Test
    void aRemovedNonVoterExits() throws Exception {
        List<NodeProcess> both = nodes.named("a", "b");
        NodeProcess listener = both.getLast();
        Nodes.start(List.of(both.getFirst()));
        listener.start(both, "--votes=false");
        listener.awaitLog("cluster add b=");
        nodes.administer(0, both.getFirst(), "add", NodeProcess.peers(List.of(listener)));
        listener.awaitReady();
        nodes.administer(0, both.getFirst(), "remove", "b");
        assertThat(listener.child.status()).isOne();
        listener.awaitLog("it has been removed from the cluster");
    }
}
