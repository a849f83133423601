package dev.nightjar.mqtt.topic;

import dev.nightjar.mqtt.codec.Bytes;
import dev.nightjar.mqtt.codec.MessageView;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Filters that each carry some bits, for access rules. It is filled first, and then only read. */
public final class FilterSet {
    // Levels that stand for the client's id and name. No topic can spell them.
    public static final String CLIENT_ID = "+c";
    public static final String NAME = "+u";

    private static final Levels PLACEHOLDERS = Levels.of(CLIENT_ID + "/" + NAME);

    private final TrieNode<Recipient> root = new TrieNode<>(null, 0, Bytes.NONE);
    private boolean hasPlaceholders;

    /** Returns a test for one valid filter, which one thread may put to valid topics. */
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
            hasPlaceholders |= levels.key(level) == PLACEHOLDERS.key(0) || levels.key(level) == PLACEHOLDERS.key(1);
        }
        long all = node.partitionBits | bits;
        node.partitionBits = all;
    }

    /** Returns the bits of every filter that matches. A placeholder matches a level that is exactly the given text. */
    public long match(Topic topic, byte @Nullable [] clientId, byte @Nullable [] name) {
        Lookup lookup = topic.lookup;
        // The publisher and its subscribers often ask the same filters about the same topic.
        if (lookup.filters != this || lookup.topicSerial != topic.serial() || hasPlaceholders) {
            lookup.topicSerial = topic.serial();
            lookup.filters = this;
            lookup.clientId = hasPlaceholders ? clientId : null;
            lookup.name = hasPlaceholders ? name : null;
            lookup.bits = 0;
            lookup.search(root, topic.levels);
        }
        lookup.allConsulted |= lookup.consulted;
        return lookup.bits;
    }

    /** One thread's latest search. */
    static final class Lookup extends TrieWalk<Recipient> {
        private @Nullable FilterSet filters;
        private long topicSerial;
        private byte @Nullable [] clientId;
        private byte @Nullable [] name;
        private long bits;
        private long allConsulted;

        long takeConsulted() {
            long levels = allConsulted;
            allConsulted = 0;
            return levels;
        }

        @Override
        void found(TrieNode<Recipient> node) {
            bits |= node.partitionBits;
        }

        @Override
        void branch(TrieNode<Recipient> node, Levels levels, int level) {
            if (level > 0 || !levels.isReserved()) { // Or a name could reach into $SYS.
                if (clientId != null && levels.hasName(level, clientId)) {
                    walk(node.child(PLACEHOLDERS, 0), levels, level + 1, true);
                }
                if (name != null && levels.hasName(level, name)) {
                    walk(node.child(PLACEHOLDERS, 1), levels, level + 1, true);
                }
            }
        }
    }
}
