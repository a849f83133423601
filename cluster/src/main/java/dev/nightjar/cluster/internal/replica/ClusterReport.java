package dev.nightjar.cluster.internal.replica;

import dev.nightjar.internal.state.StateLimits;
import dev.nightjar.internal.store.Pressure;
import dev.nightjar.mqtt.codec.Reader;
import dev.nightjar.mqtt.codec.Writer;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;

/**
 * What an operator needs to know of the replicated node table.
 *
 * @param version the {@link ClusterVersion} in force
 * @param warnings sentences about the nodes that are out, full, of another version or configured differently
 */
public record ClusterReport(int version, List<String> warnings) {
    static ClusterReport of(NodeTable table) {
        var limits = new ClusterLimits(table);
        var warnings = new ArrayList<String>();
        table.absences.forEach(
                (name, reason) -> warnings.add("The node " + name + " has stepped out, because " + reason));
        limits.fullest()
                .filter(node -> node.report.usage().pressure(0).atLeast(Pressure.HIGH))
                .ifPresent(node -> warnings.add(
                        "The store of the node " + node.name + " is nearly full, so all nodes may refuse messages"));
        StateLimits inForce = limits.limits();
        Map.<String, ToLongFunction<StateLimits>>of(
                        "queued_messages_per_session", StateLimits::queuedPerSession,
                        "max_session_expiry_seconds", StateLimits::maxExpirySeconds)
                .forEach((key, limit) -> differences(table, node -> limit(limit.applyAsLong(node.config.limits())))
                        .ifPresent(values -> warnings.add("The nodes differ in " + key + " (" + values
                                + "). The most generous applies to all: " + limit(limit.applyAsLong(inForce)))));
        List<String> outdated = table.nodes.values().stream()
                .filter(node -> node.config.version() < table.version)
                .map(node -> node.name)
                .toList();
        outdated.forEach(name -> warnings.add(
                "The node " + name + " last ran a release that is too old, and stays out until it is upgraded"));
        differences(table, node -> Integer.toString(node.config.version()))
                .filter(_ -> outdated.isEmpty())
                .ifPresent(values -> warnings.add("The nodes differ in their versions (" + values
                        + "). The cluster stays at version " + table.version + " until all have a later one"));
        table.joined()
                .filter(node -> limits.outgrowsHeap(node.config.limits().heapBytes()))
                .forEach(node -> warnings.add("The node " + node.name
                        + " has a much smaller heap than the others, and steps out if the sessions outgrow it"));
        return new ClusterReport(table.version, warnings.stream().sorted().toList());
    }

    private static String limit(long value) {
        return value == 0 ? "no limit" : Long.toString(value);
    }

    /** Lists each node's value, unless they are all the same. */
    private static Optional<String> differences(NodeTable table, Function<NodeTable.Node, String> value) {
        Collection<NodeTable.Node> nodes = table.nodes.values();
        return nodes.stream().map(value).distinct().count() <= 1
                ? Optional.empty()
                : Optional.of(nodes.stream()
                        .map(node -> node.name + ": " + value.apply(node))
                        .collect(Collectors.joining(", ")));
    }

    public byte[] toBytes() {
        var out = new Writer().u8(version);
        return out.list(warnings, out::string).toBytes();
    }

    public static ClusterReport of(byte[] bytes) {
        var in = Reader.of(bytes);
        return new ClusterReport(in.u8(), in.list(in::text));
    }
}
