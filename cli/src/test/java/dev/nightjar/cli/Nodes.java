package dev.nightjar.cli;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** The nodes of one test, which end with it. */
final class Nodes implements AutoCloseable {
    private final Path directory;
    private final List<NodeProcess> all = new ArrayList<>();

    Nodes(Path directory) {
        this.directory = directory;
    }

    /** Describes nodes without starting them. */
    List<NodeProcess> named(String... names) throws IOException {
        for (String name : names) {
            all.add(new NodeProcess(directory, name));
        }
        return List.copyOf(all.subList(all.size() - names.length, all.size()));
    }

    /** Starts these nodes as each other's peers, and waits until they are ready. */
    static void start(List<NodeProcess> members, String... flags) throws Exception {
        for (NodeProcess node : members) {
            node.start(members, flags);
        }
        for (NodeProcess node : members) {
            node.awaitReady();
        }
    }

    /** Runs a cluster command that asks this node first. */
    List<String> administer(int status, NodeProcess through, String... words) throws Exception {
        String[] arguments = Stream.of(
                        List.of("cluster"), List.of(words), List.of("--peers", NodeProcess.peers(List.of(through))))
                .flatMap(List::stream)
                .toArray(String[]::new);
        return NightjarCommand.run(status, directory, arguments);
    }

    @Override
    public void close() {
        for (NodeProcess node : all) {
            node.close();
            Optional.ofNullable(node.disk).ifPresent(SmallDisk::close);
        }
    }
}
