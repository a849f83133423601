package dev.nightjar.internal.session;

import dev.nightjar.mqtt.codec.MessageView;
import dev.nightjar.mqtt.topic.Lag;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Paces one publisher to its fastest subscriber: it waits only while all of them are behind. Its next message may be for any
 * topic that it has used, so it remembers one topic for each set of filters that its messages have matched.
 */
final class PublisherPace {
    private static final int MOST_TOPICS = 16;
    private static final int LONGEST_TOPIC_BYTES = 256;

    private final Connection connection;
    private final Loop loop;
    private final String clientId;
    private final List<byte[]> topics = new ArrayList<>(0);
    private int[] filterHashes = {};
    private boolean hasUnknownSubscribers;
    private long replacedInTurn;
    private int replaced;
    private int lastFiltersHash;
    private long lagVersion;
    private @Nullable Signal resumption;

    PublisherPace(Connection connection, String clientId) {
        this.connection = connection;
        this.clientId = clientId;
        loop = connection.loop;
    }

    /** Hears of a message that the router has just matched. */
    void published(MessageView message) {
        int filtersHash = loop.router.filtersHash();
        boolean isNew = filtersHash != lastFiltersHash && remember(filtersHash, message);
        if (isNew || lagVersion != loop.backpressure.lagVersion()) {
            review();
        }
    }

    /** Tells whether the message has subscribers that were not known. */
    private boolean remember(int filtersHash, MessageView message) {
        lastFiltersHash = filtersHash;
        for (int known : filterHashes) {
            if (known == filtersHash) {
                return false;
            }
        }
        // A publisher with many sets of subscribers keeps a sample of them, which changes slowly.
        if (filtersHash == 0 || (topics.size() == MOST_TOPICS && replacedInTurn == loop.turn)) {
            return false;
        }
        replacedInTurn = loop.turn;
        if (message.topicLength() > LONGEST_TOPIC_BYTES) {
            hasUnknownSubscribers = true;
        } else {
            int slot = slotFor(message.topicBytes());
            filterHashes[slot] = filtersHash;
        }
        return true;
    }

    private int slotFor(byte[] topic) {
        for (int slot = 0; slot < topics.size(); slot++) {
            if (Arrays.equals(topics.get(slot), topic)) {
                return slot;
            }
        }
        if (topics.size() < MOST_TOPICS) {
            topics.add(topic);
            filterHashes = Arrays.copyOf(filterHashes, topics.size());
            return topics.size() - 1;
        }
        replaced = (replaced + 1) % MOST_TOPICS;
        topics.set(replaced, topic);
        return replaced;
    }

    /** Begins or ends the wait, as the subscribers are now. */
    void review() {
        lagVersion = loop.backpressure.lagVersion();
        if (hasUnknownSubscribers || loop.backpressure.bestLag(topics, clientId) != Lag.BEHIND) {
            resume();
        } else if (resumption == null) {
            resumption = new Signal();
            loop.backpressure.add(this);
            connection.waitFor(resumption);
        }
    }

    void resume() {
        Signal waiting = resumption;
        resumption = null;
        if (waiting != null) {
            loop.backpressure.remove(this);
            waiting.fire();
        }
    }
}
