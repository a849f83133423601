package dev.nightjar.mqtt.topic;

import dev.nightjar.mqtt.topic.TrieNode.LinkedEntry;
import dev.nightjar.mqtt.topic.TrieNode.Partition;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** One thread's search of an index. It keeps its last result while neither the index nor a level that mattered changes. */
public final class TopicMatcher<R extends Recipient> extends TrieWalk<R> {
    private final SubscriptionIndex<R> index;
    private final Topic topic;
    private final List<TrieNode<R>> found = new ArrayList<>();
    private int foundCount;
    private long topicSerial = -2;
    private int indexVersion;
    private long partitionBits;
    private long subscriptions;
    private long serial;
    private int filtersHash;

    public TopicMatcher(SubscriptionIndex<R> index, Topic topic) {
        this.index = index;
        this.topic = topic;
    }

    /** Matches the current topic, and returns a bit for each partition with a matching subscription. */
    public long match() {
        int version = index.version();
        if (version != indexVersion || !topic.isUnchangedSince(topicSerial, consulted)) {
            renew(version);
        }
        topicSerial = topic.serial();
        return partitionBits;
    }

    private void renew(int version) {
        int countBefore = foundCount;
        foundCount = 0;
        partitionBits = 0;
        subscriptions = 0;
        filtersHash = 0;
        search(index.root, topic.levels);
        if (version != indexVersion || foundCount != countBefore) {
            serial++;
        }
        indexVersion = version;
    }

    @Override
    void found(TrieNode<R> node) {
        long bits = node.partitionBits;
        if (bits == 0) {
            return;
        }
        partitionBits |= bits;
        subscriptions += node.subscriptions;
        filtersHash += System.identityHashCode(node);
        if (foundCount == found.size()) {
            found.add(node);
        } else if (found.get(foundCount) != node) {
            found.set(foundCount, node);
            serial++;
        }
        foundCount++;
    }

    /** Returns about how many subscriptions the last match found, in all partitions. */
    public long subscriptions() {
        return subscriptions;
    }

    /** Returns a number that stays the same while the same subscriptions match, even if the topic changes. */
    public long serial() {
        return serial;
    }

    /** Returns a hash of the filters that the last match found, which is 0 if there were none. */
    public int filtersHash() {
        return filtersHash;
    }

    /**
     * Returns the best lag among a sender's subscribers in some partitions, or {@link Lag#STALLED} if there are none. Other threads
     * change their partitions meanwhile, so a subscriber that is just coming or going may be missed.
     */
    public Lag bestLag(long partitionMask, String sender) {
        Lag best = Lag.STALLED;
        match();
        for (int i = 0; i < foundCount; i++) {
            for (Partition<R> partition = found.get(i).partitions; partition != null; partition = partition.next) {
                LinkedEntry<R> first = (partitionMask >> partition.number & 1) != 0 ? partition.first : null;
                for (LinkedEntry<R> entry = first; entry != null && best != Lag.NONE; entry = entry.next) {
                    if (!entry.subscription().noLocal()
                            || !entry.recipient.clientId().equals(sender)) {
                        best = best.orBetter(entry.recipient.lag());
                    }
                }
            }
        }
        return best;
    }

    /** Returns everyone whose subscriptions match, in all partitions. This locks the index, so it is not for every message. */
    public Set<R> recipients() {
        var recipients = new LinkedHashSet<R>();
        synchronized (index) {
            match();
            for (TrieNode<R> node : found.subList(0, foundCount)) {
                for (Partition<R> partition = node.partitions; partition != null; partition = partition.next) {
                    for (LinkedEntry<R> entry = partition.first; entry != null; entry = entry.next) {
                        recipients.add(entry.recipient);
                    }
                }
            }
        }
        return recipients;
    }

    List<TrieNode<R>> nodes() {
        return found;
    }

    int nodeCount() {
        return foundCount;
    }
}
