package dev.nightjar.bridge;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.nightjar.wire.Bytes;
import dev.nightjar.wire.Publication;
import dev.nightjar.wire.Subscription;
import dev.nightjar.wire.Version;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A bridge's settings, checked and fixed. */
public record BridgePlan(
        String name,
        List<BridgeTopic> topics,
        Version version,
        String clientId,
        @Nullable String username,
        byte @Nullable [] password,
        int keepAliveSeconds,
        int longestRetrySeconds,
        String stateTopic,
        boolean reportsRemotely,
        boolean retains,
        boolean cleanSession,
        boolean setsBridgeBit) {

    public List<Subscription> localSubscriptions() {
        return topics.stream()
                .filter(topic -> topic.leaves(true))
                .map(topic -> topic.subscription(true))
                .toList();
    }

    /** Returns the filters of the local topics that messages from the other broker get. */
    public List<String> incomingFilters() {
        return topics.stream()
                .filter(topic -> topic.leaves(false))
                .map(topic -> topic.subscription(true).filter())
                .toList();
    }

    /** Returns what to ask the other broker for. A filter is contested if local messages travel to its topics too. */
    public List<Subscription> remoteSubscriptions(boolean contested) {
        return topics.stream()
                .filter(topic -> topic.leaves(false) && isContested(topic) == contested)
                .map(topic -> topic.subscription(false))
                .toList();
    }

    private boolean isContested(BridgeTopic inward) {
        return topics.stream()
                .anyMatch(outward -> outward.leaves(true)
                        && overlap(
                                inward.subscription(false).filter().split("/", -1),
                                outward.subscription(false).filter().split("/", -1)));
    }

    private static boolean overlap(String[] first, String[] second) {
        for (int i = 0; i < Math.max(first.length, second.length); i++) {
            String one = i < first.length ? first[i] : null;
            String other = i < second.length ? second[i] : null;
            if ("#".equals(one) || "#".equals(other)) {
                return true;
            }
            if (one == null || other == null || !(one.equals(other) || one.equals("+") || other.equals("+"))) {
                return false;
            }
        }
        return true;
    }

    /** Returns the retained message that says whether the bridge is connected. */
    public Publication state(boolean up) {
        return Publication.of(stateTopic, 1, true, Bytes.NONE, (up ? "1" : "0").getBytes(UTF_8));
    }

    @Override
    public String toString() {
        return "BridgePlan[" + name + "]";
    }
}
