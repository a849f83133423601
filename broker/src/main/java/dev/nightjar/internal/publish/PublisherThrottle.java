package dev.nightjar.internal.publish;

import dev.nightjar.internal.loop.Connection;
import dev.nightjar.internal.loop.EventLoop;
import dev.nightjar.internal.loop.Latch;
import dev.nightjar.mqtt.codec.MessageView;
import dev.nightjar.mqtt.topic.Lag;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Slows one publisher to its fastest subscriber: it is paused only while all of them are behind. Its next message may be for any
 * topic that it has used, so this remembers one topic for each set of filters that its messages have matched.
 */
final class PublisherThrottle implements Backpressure.Waiter {
    private static final int MOST_TOPICS = 16;
    private static final int LONGEST_TOPIC_BYTES = 256;

    private final EventLoop loop;
    private final Router router;
    private final Backpressure backpressure;
    private final Connection connection;
    private final String clientId;
    private final List<byte[]> topics = new ArrayList<>(0);
    private int[] filterHashes = {};
    private boolean hasUnknownSubscribers;
    private long replacedInTurn;
    private int replacedSlot;
    private int lastFiltersHash;
    private long lagVersion;
    private @Nullable Latch pausedUntil;

    PublisherThrottle(
            EventLoop loop, Router router, Backpressure backpressure, Connection connection, String clientId) {
        this.loop = loop;
        this.router = router;
        this.backpressure = backpressure;
        this.connection = connection;
        this.clientId = clientId;
    }

    /** Called with the router's selected message. */
    void onPublished(MessageView message) {
        int filtersHash = router.filtersHash();
        boolean isNew = filtersHash != lastFiltersHash && remember(filtersHash, message);
        if (isNew || lagVersion != backpressure.lagVersion()) {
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
        if (filtersHash == 0 || (topics.size() == MOST_TOPICS && replacedInTurn == loop.turn())) {
            return false;
        }
        replacedInTurn = loop.turn();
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
        replacedSlot = (replacedSlot + 1) % MOST_TOPICS;
        topics.set(replacedSlot, topic);
        return replacedSlot;
    }

    @Override
    public void review() {
        lagVersion = backpressure.lagVersion();
        if (hasUnknownSubscribers || backpressure.bestLag(topics, clientId) != Lag.BEHIND) {
            resume();
        } else if (pausedUntil == null) {
            pausedUntil = new Latch();
            backpressure.add(this);
            connection.waitFor(pausedUntil);
        }
    }

    void resume() {
        Latch latch = pausedUntil;
        pausedUntil = null;
        if (latch != null) {
            backpressure.remove(this);
            latch.open();
        }
    }
}
