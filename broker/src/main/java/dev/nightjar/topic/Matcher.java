package dev.nightjar.topic;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One thread's search of an index. It remembers its last result for as long as neither topic nor index changes. */
public final class Matcher<R extends Recipient> {
    private final SubscriptionIndex<R> index;
    private final Topic topic;
    private final List<Node<R>> found = new ArrayList<>();
    private int foundCount;
    private long topicSerial = -1;
    private int indexVersion;
    private long laneBits;
    private long serial;

    public Matcher(SubscriptionIndex<R> index, Topic topic) {
        this.index = index;
        this.topic = topic;
    }

    /** Matches the topic in hand, and returns a bit for each lane with a matching subscription. */
    public long match() {
        int version = index.version();
        if (topic.serial() != topicSerial || version != indexVersion) {
            search(version);
        }
        return laneBits;
    }

    private void search(int version) {
        int countBefore = foundCount;
        foundCount = 0;
        laneBits = 0;
        collect(index.root, topic.levels, 0, !topic.levels.isReserved());
        if (version != indexVersion || foundCount != countBefore) {
            serial++;
        }
        indexVersion = version;
        topicSerial = topic.serial();
    }

    private void collect(@Nullable Node<R> node, Levels levels, int level, boolean wildcardsMatch) {
        for (; node != null; node = node.child(levels, level++), wildcardsMatch = true) {
            Node<R> anyRest = node.anyRest;
            if (anyRest != null && wildcardsMatch) {
                note(anyRest);
            }
            if (level == levels.count()) {
                note(node);
                return;
            }
            Node<R> anyLevel = node.anyLevel;
            if (anyLevel != null && wildcardsMatch) {
                collect(anyLevel, levels, level + 1, true);
            }
        }
    }

    private void note(Node<R> node) {
        long bits = node.laneBits;
        if (bits == 0) {
            return;
        }
        laneBits |= bits;
        if (foundCount == found.size()) {
            found.add(node);
        } else if (found.get(foundCount) != node) {
            found.set(foundCount, node);
            serial++;
        }
        foundCount++;
    }

    /** Returns a number that stays the same while the same subscriptions match, even if the topic changes. */
    long serial() {
        return serial;
    }

    List<Node<R>> nodes() {
        return found;
    }

    int nodeCount() {
        return foundCount;
    }
}
