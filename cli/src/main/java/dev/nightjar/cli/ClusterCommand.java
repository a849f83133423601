package dev.nightjar.cli;

import dev.nightjar.api.NightjarException;
import dev.nightjar.cluster.Peers;
import dev.nightjar.server.config.ClusterReader;
import dev.nightjar.server.config.Configuration;
import dev.nightjar.server.config.Keys;
import dev.nightjar.server.config.Setting;
import dev.nightjar.server.tls.NodeCertificates;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ScopeType;

@Command(name = "cluster", description = "Inspect a cluster, change its members, or make its certificates.")
final class ClusterCommand {
    @Option(
            names = "--peers",
            paramLabel = "LIST",
            scope = ScopeType.INHERIT,
            description = "Some of the nodes, as a=host:port,b=host:port.")
    @Nullable
    String peers;

    @Option(
            names = "--cluster-tls",
            paramLabel = "DIR",
            scope = ScopeType.INHERIT,
            description = "The directory of certificates.")
    @Nullable
    String tls;

    @Option(
            names = {"-c", "--config"},
            paramLabel = "FILE",
            scope = ScopeType.INHERIT,
            description = "A TOML file that sets peers and cluster_tls.")
    @Nullable
    Path file;

    @Command(
            name = "status",
            description = "Show each node's role and applied index. Fails unless there is exactly one leader.",
            mixinStandardHelpOptions = true)
    void status() throws InterruptedException {
        List<Peers.Status> nodes = peers().status();
        System.out.printf("%-12s %-24s %-12s %s%n", "NODE", "ADDRESS", "ROLE", "APPLIED");
        nodes.forEach(node -> System.out.printf(
                "%-12s %-24s %-12s %s%n",
                node.name(), node.address(), node.role(), node.appliedIndex() < 0 ? "-" : node.appliedIndex()));
        if (nodes.stream().anyMatch(node -> node.role().equals("outdated"))) {
            throw new NightjarException(
                    "the outdated nodes run a release that cannot work with this one; stop all nodes, upgrade them and start them again");
        }
        long leaders =
                nodes.stream().filter(node -> node.role().equals("leader")).count();
        if (leaders != 1) {
            throw new NightjarException(
                    leaders == 0
                            ? "the cluster has no leader, or none that answers; nodes that use TLS answer only to --cluster-tls from their own authority"
                            : "several nodes lead; unless one has just been replaced, they were first started with different peers and are separate clusters");
        }
        Peers.Report report = peers().report();
        System.out.println("The cluster runs at version " + report.version() + ".");
        report.warnings().forEach(warning -> System.out.println("Warning: " + warning + "."));
    }

    @Command(
            name = "add",
            description = "Add a node that has been started with an empty data directory.",
            mixinStandardHelpOptions = true)
    void add(@Parameters(paramLabel = "NAME=HOST:PORT") String node) throws InterruptedException {
        peers().add(node);
        System.out.println("Added " + node);
    }

    @Command(name = "remove", description = "Remove a node, running or not.", mixinStandardHelpOptions = true)
    void remove(@Parameters(paramLabel = "NAME") String name) throws InterruptedException {
        peers().remove(name);
        System.out.println("Removed " + name);
    }

    @Command(
            name = "certificates",
            description = "Create a certificate authority, and a certificate for each of the peers that has none.",
            mixinStandardHelpOptions = true)
    void certificates(@Parameters(paramLabel = "DIR") Path directory) {
        List<String> made = NodeCertificates.make(
                directory, Peers.hosts(configuration().find(Keys.PEERS).orElseThrow()));
        System.out.println(
                made.isEmpty()
                        ? "Every node has a certificate in " + directory
                        : "Made certificates in " + directory + " for " + String.join(", ", made));
        System.out.println(
                "Give each node ca.crt and its own two files, as cluster_tls. Keep ca.key private; it signs the certificates of later nodes.");
    }

    private Configuration configuration() {
        var flags = new HashMap<Setting<?>, String>();
        Optional.ofNullable(peers).ifPresent(text -> flags.put(Keys.PEERS, text));
        Optional.ofNullable(tls).ifPresent(text -> flags.put(Keys.CLUSTER_TLS, text));
        Configuration configuration = Configuration.load(file, System.getenv(), flags);
        if (configuration.find(Keys.PEERS).isEmpty()) {
            throw new IllegalArgumentException("name the nodes with --peers, or give --config");
        }
        return configuration;
    }

    private Peers peers() {
        return ClusterReader.peers(configuration());
    }
}
