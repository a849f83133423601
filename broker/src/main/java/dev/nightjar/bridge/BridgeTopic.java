package dev.nightjar.bridge;

import dev.nightjar.topic.Levels;
import dev.nightjar.wire.Grant;
import dev.nightjar.wire.RetainHandling;
import dev.nightjar.wire.Subscription;
import dev.nightjar.wire.Text;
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
            String filter = Subscription.checked(prefix + pattern);
            if (Subscription.isShared(filter) || !Levels.withinLimit(filter)) {
                throw new IllegalArgumentException(
                        "the filter " + Text.quote(filter) + " is shared or has too many levels");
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

    String prefix(boolean local) {
        return local ? localPrefix : remotePrefix;
    }

    /** Tells whether messages leave the local side, or else the remote one. */
    boolean leaves(boolean local) {
        return direction != (local ? Direction.IN : Direction.OUT);
    }

    /** No Local stops echoes, and Retain As Published carries retained values and their deletion. */
    Subscription subscription(boolean local) {
        return new Subscription(
                prefix(local) + pattern,
                true,
                Grant.of(qos, true, 0),
                local ? RetainHandling.IF_NEW : RetainHandling.ALWAYS);
    }
}
