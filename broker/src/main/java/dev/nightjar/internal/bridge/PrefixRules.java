package dev.nightjar.internal.bridge;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.nightjar.mqtt.codec.Bytes;
import dev.nightjar.mqtt.codec.MessageView;
import dev.nightjar.mqtt.topic.FilterSet;
import dev.nightjar.mqtt.topic.Topic;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Gives topics the other side's prefix, by the first rule that matches. */
final class PrefixRules {
    private final List<FilterSet> filters = new ArrayList<>();
    private final List<byte[]> newPrefixes = new ArrayList<>();
    private final List<Integer> oldLengths = new ArrayList<>();
    private final Topic topic = new Topic();
    private final boolean changesNames;
    private long serial = -1;
    private byte @Nullable [] renamed;

    PrefixRules(List<TopicRule> rules, boolean fromLocal) {
        for (TopicRule rule : rules) {
            int bit = newPrefixes.size() % Long.SIZE;
            if (bit == 0) {
                filters.add(new FilterSet());
            }
            filters.getLast().add(rule.filter(fromLocal), 1L << bit);
            newPrefixes.add(rule.prefix(!fromLocal).getBytes(UTF_8));
            oldLengths.add(rule.prefix(fromLocal).getBytes(UTF_8).length);
        }
        changesNames = rules.stream().anyMatch(rule -> !rule.prefix(true).equals(rule.prefix(false)));
    }

    boolean changesNames() {
        return changesNames;
    }

    /** Returns the name on the other side, or null if the topic has none there. */
    byte @Nullable [] apply(MessageView message) {
        topic.set(message);
        if (serial != topic.serial()) {
            serial = topic.serial();
            renamed = rename(message);
        }
        return renamed;
    }

    private byte @Nullable [] rename(MessageView message) {
        for (int group = 0; group < filters.size(); group++) {
            for (long bits = filters.get(group).match(topic, null, null); bits != 0; bits &= bits - 1) {
                int rule = group * Long.SIZE + Long.numberOfTrailingZeros(bits);
                byte[] prefix = newPrefixes.get(rule);
                int kept = message.topicLength() - oldLengths.get(rule);
                // "site/#" also matches "site", which is shorter than its prefix.
                if (kept >= 0 && prefix.length + kept > 0 && prefix.length + kept <= 0xFFFF) {
                    byte[] name = Arrays.copyOf(prefix, prefix.length + kept);
                    Bytes.put(name, prefix.length, message.topicData(), message.topicAt() + oldLengths.get(rule), kept);
                    return name;
                }
            }
        }
        return null;
    }
}
