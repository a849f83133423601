package dev.nightjar.mqtt.topic;

import org.jspecify.annotations.Nullable;

/** One thread's search of a set of filters, which keeps its last result. */
final class FilterLookup extends TrieWalk<Recipient> {
    // Levels that stand for the client's id and name. No topic can contain them.
    static final String CLIENT_ID = "+c";
    static final String NAME = "+u";

    private static final Levels PLACEHOLDERS = Levels.of(CLIENT_ID + "/" + NAME);

    private @Nullable TrieNode<Recipient> lastRoot;
    private long lastSerial;
    private byte @Nullable [] clientId;
    private byte @Nullable [] name;
    private long bits;
    private long allConsulted;

    static boolean isPlaceholder(long levelKey) {
        return levelKey == PLACEHOLDERS.key(0) || levelKey == PLACEHOLDERS.key(1);
    }

    /** Returns the bits of the filters below a root that match a topic. */
    long match(
            TrieNode<Recipient> root,
            boolean hasPlaceholders,
            Levels topic,
            long topicSerial,
            byte @Nullable [] clientId,
            byte @Nullable [] name) {
        // The publisher and its subscribers often ask the same filters about the same topic.
        if (root != lastRoot || topicSerial != lastSerial || hasPlaceholders) {
            lastRoot = root;
            lastSerial = topicSerial;
            this.clientId = hasPlaceholders ? clientId : null;
            this.name = hasPlaceholders ? name : null;
            bits = 0;
            search(root, topic);
        }
        allConsulted |= consulted;
        return bits;
    }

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
