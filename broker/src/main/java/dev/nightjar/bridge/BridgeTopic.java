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
    public enum Direction {
        IN,
        OUT,
        BOTH
    }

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

    public BridgeTopic withPrefixes(String local, String remote) {
        return new BridgeTopic(direction, pattern, qos, local, remote);
    }
}
