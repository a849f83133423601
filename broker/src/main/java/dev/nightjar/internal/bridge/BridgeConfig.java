package dev.nightjar.internal.bridge;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.nightjar.bridge.BridgeTopic;
import dev.nightjar.internal.origin.SessionKind;
import dev.nightjar.mqtt.codec.Bytes;
import dev.nightjar.mqtt.codec.MessageView;
import dev.nightjar.mqtt.codec.Subscription;
import dev.nightjar.mqtt.codec.Version;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A bridge's settings, checked and fixed. */
public record BridgeConfig(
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

    /** Returns the client id of the bridge's local session. */
    public String sessionId() {
        return SessionKind.BRIDGE.clientId(name);
    }

    /** Returns the subscriptions of the bridge's local session. */
    public List<Subscription> localSubscriptions() {
        return TopicRule.of(topics, true).stream().map(TopicRule::subscription).toList();
    }

    /** Returns the filters of the local topics that messages from the remote broker get. */
    public List<String> incomingFilters() {
        return TopicRule.of(topics, false).stream()
                .map(rule -> rule.filter(true))
                .toList();
    }

    /** Returns the subscriptions to make at the remote broker: those whose topics the bridge also publishes to, or the others. */
    public List<Subscription> remoteSubscriptions(boolean twoWay) {
        return TopicRule.of(topics, false).stream()
                .filter(rule -> isTwoWay(rule) == twoWay)
                .map(TopicRule::subscription)
                .toList();
    }

    private boolean isTwoWay(TopicRule incoming) {
        return TopicRule.of(topics, true).stream()
                .anyMatch(outgoing -> overlap(
                        incoming.filter(false).split("/", -1),
                        outgoing.filter(false).split("/", -1)));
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
    public MessageView state(boolean up) {
        return MessageView.of(stateTopic, 1, true, Bytes.NONE, (up ? "1" : "0").getBytes(UTF_8));
    }

    @Override
    public String toString() {
        return "BridgeConfig[" + name + "]";
    }
}
