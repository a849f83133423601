package dev.nightjar.bridge;

import dev.nightjar.mqtt.TopicFilter;
import dev.nightjar.util.Text;
import java.util.List;

/**
 * Topics that cross a bridge. On each side they are that side's prefix followed by the pattern; no slash is added.
 *
 * @param qos the highest QoS at which they cross
 */
public record BridgeTopic(Direction direction, String pattern, int qos, String localPrefix, String remotePrefix) {

    /** Which way messages travel: {@code OUT} is from this broker to the remote one. */
    public enum Direction {
        IN,
        OUT,
        BOTH
    }

    /** Throws {@link IllegalArgumentException} if the QoS, a prefix or the resulting filter is not valid. */
    public BridgeTopic {
        if (qos < 0 || qos > 2) {
            throw new IllegalArgumentException("qos must be 0, 1 or 2, not " + qos);
        }
        for (String prefix : List.of(localPrefix, remotePrefix)) {
            if (prefix.contains("+") || prefix.contains("#")) {
                throw new IllegalArgumentException("the prefix " + Text.quote(prefix) + " has a wildcard");
            }
            if (TopicFilter.of(prefix + pattern).isShared()) {
                throw new IllegalArgumentException("the filter " + Text.quote(prefix + pattern) + " is shared");
            }
        }
    }

    /** Returns topics that keep their names and their QoS. */
    public static BridgeTopic of(Direction direction, String pattern) {
        return new BridgeTopic(direction, pattern, 2, "", "");
    }

    /** Returns the same topics, behind one prefix at this broker and another at the remote one. */
    public BridgeTopic withPrefixes(String local, String remote) {
        return new BridgeTopic(direction, pattern, qos, local, remote);
    }
}
