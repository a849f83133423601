package dev.nightjar.mqtt.topic;

import dev.nightjar.mqtt.codec.Bytes;
import dev.nightjar.mqtt.codec.MessageView;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Filters that each carry some bits, for access rules. It is filled first, and then only read. */
public final class FilterSet {
    public static final String CLIENT_ID = FilterLookup.CLIENT_ID;
    public static final String NAME = FilterLookup.NAME;

    private final TrieNode<Recipient> root = new TrieNode<>(null, 0, Bytes.NONE);
    private boolean hasPlaceholders;

    /** Returns a test that tells whether a valid filter matches a valid topic. One thread may use it. */
    public static Predicate<String> test(String filter) {
        FilterSet filters = of(filter);
        return topic -> filters.match(Topic.ofFilter(topic), null, null) != 0;
    }

    /** Returns a test of valid filters against one topic, or throws {@link IllegalArgumentException} if that is not valid. */
    public static Predicate<String> covering(String topic) {
        MessageView.of(topic, 0, false, Bytes.NONE, Bytes.NONE);
        if (!Levels.withinLimit(topic)) {
            throw new IllegalArgumentException(Levels.tooDeep().explanation());
        }
        Topic split = Topic.ofFilter(topic);
        return filter -> filter.equals(topic)
                || ((filter.contains("+") || filter.contains("#")) && of(filter).match(split, null, null) != 0);
    }

    /** Returns one valid filter, whose bit is 1. */
    public static FilterSet of(String filter) {
        var filters = new FilterSet();
        filters.add(filter, 1);
        return filters;
    }

    public void add(String filter, long bits) {
        Levels levels = Levels.of(filter);
        TrieNode<Recipient> node = root;
        for (int level = 0; level < levels.count(); level++) {
            TrieNode<Recipient> child = node.filterChild(levels, level);
            node = child != null ? child : node.add(levels, level);
            hasPlaceholders |= FilterLookup.isPlaceholder(levels.key(level));
        }
        long all = node.partitionBits | bits;
        node.partitionBits = all;
    }

    /** Returns the bits of every filter that matches. A placeholder matches a level that is exactly the given text. */
    public long match(Topic topic, byte @Nullable [] clientId, byte @Nullable [] name) {
        return topic.lookup.match(root, hasPlaceholders, topic.levels, topic.serial(), clientId, name);
    }
}
