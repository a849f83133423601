package dev.nightjar.internal.state;

import static java.util.Objects.requireNonNull;

import dev.nightjar.api.Discard;
import dev.nightjar.internal.origin.SessionKind;
import dev.nightjar.internal.store.Deadlines;
import dev.nightjar.internal.store.KeySpace;
import dev.nightjar.internal.store.Store;
import dev.nightjar.internal.store.Transaction;
import dev.nightjar.mqtt.codec.Bytes;
import dev.nightjar.mqtt.codec.MessageView;
import dev.nightjar.mqtt.codec.Reader;
import dev.nightjar.mqtt.codec.Writer;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The retained messages, stored in the order of their topics' levels. */
public final class Retained {
    /** Begins the topics of dead letters, unless a feed chooses others. */
    public static final String DEAD_LETTERS = "$dead-letter/";

    /** A list of topics shows at most this much of each payload. */
    public static final int PREVIEW_BYTES = 4096;

    /** In a stored value, marks that a user name comes before the record. No record's flags may use this bit. */
    private static final int NAMED = 0x80;

    private final Commit commit;
    private final Transaction transaction;
    private final Deadlines expiries;
    private final RetainedGaps gaps;
    private final Writer head = new Writer();
    private final RetainedCounter counter = new RetainedCounter();

    /** A retained message, with the client id and kind of its publisher. */
    public record Value(
            String publisher,
            SessionKind publisherKind,
            long publishedAtMillis,
            @Nullable String username,
            MessageView message) {
        public String publisherDisplayName() {
            return publisherKind.displayName(publisher);
        }

        /** Tells whether it is a dead letter, which only its own commands may replace or delete. */
        public boolean isDeadLetter() {
            return publisherKind == SessionKind.FEED
                    || (publisherKind == SessionKind.BRIDGE && message.topic().startsWith(DEAD_LETTERS));
        }

        static Value of(byte[] stored) {
            var in = Reader.of(stored);
            String publisher = in.text();
            var value =
                    new Value(publisher, SessionKind.decode(publisher), in.i64(), readUsername(in), new MessageView());
            value.message.read(stored, in.position());
            return value;
        }

        private static @Nullable String readUsername(Reader in) {
            return (in.data()[in.position()] & NAMED) != 0 ? in.optionalText() : null;
        }
    }

    Retained(Commit commit, Transaction transaction) {
        this.commit = commit;
        this.transaction = transaction;
        gaps = new RetainedGaps(transaction);
        expiries = new Deadlines(transaction, KeySpace.RETAINED_EXPIRY);
    }

    /** Replaces the topic's value [MQTT-3.3.1-5], or with an empty payload removes it [MQTT-3.3.1-6]. */
    void put(MessageView message, Publisher publisher) {
        if (wouldReplaceDeadLetter(message)) {
            return;
        }
        if (message.payloadLength() == 0) {
            remove(message);
        } else {
            store(message, publisher.clientId(), publisher.username());
        }
    }

    private boolean wouldReplaceDeadLetter(MessageView message) {
        // Checking the first byte avoids decoding nearly all topics.
        Value old =
                message.topicData()[message.topicAt()] == '$' && message.topic().startsWith(DEAD_LETTERS)
                        ? get(message.topic())
                        : null;
        return old != null && old.isDeadLetter();
    }

    /** Replaces the topic's value, even with an empty payload. */
    void store(MessageView message, String clientId, @Nullable String username) {
        byte[] key = LevelKeys.of(message);
        replacing(key, message);
        head.clear();
        head.string(clientId).i64(commit.wallMillis());

        if (username != null) {
            head.u8(NAMED).string(username);
        }
        commit.spend(head.size());
        byte[] value = Arrays.copyOf(head.data(), head.size() + message.recordSize());
        message.writeRecord(value, head.size());
        transaction.put(key, value);
        gaps.filled(key);
        expiries.add(message.expiresAt(), key);
    }

    /** Returns the topic's value, unless it has expired. */
    @Nullable
    Value get(String topic) {
        byte[] stored = transaction.get(LevelKeys.of(topic));
        Value value = stored == null ? null : Value.of(stored);
        return value == null || value.message.expiresAt() <= commit.nowMillis() ? null : value;
    }

    /** Tells whether the topic had a value. */
    boolean remove(MessageView message) {
        byte[] key = LevelKeys.of(message);
        byte[] old = transaction.get(key);
        if (old != null) {
            delete(key, old);
        }
        return old != null;
    }

    long removeAll(List<String> topics) {
        commit.requireSync();
        return topics.stream()
                .filter(topic -> remove(MessageView.of(topic, 0, true, Bytes.NONE, Bytes.NONE)))
                .count();
    }

    private void delete(byte[] key, byte[] old) {
        expiries.remove(Value.of(old).message.expiresAt(), key);
        transaction.delete(key);
        transaction.freed(old.length);
        counter.changed(key, -1);
    }

    private void replacing(byte[] key, MessageView message) {
        // The old value matters only for its expiry and for the count.
        if (expiries.earliestMillis() == MessageView.NEVER
                && message.expiresAt() == MessageView.NEVER
                && !counter.wantsReads()) {
            counter.wroteUnread(key);
            return;
        }
        byte[] old = transaction.get(key);
        if (old == null) {
            counter.changed(key, 1);
        } else {
            expiries.remove(Value.of(old).message.expiresAt(), key);
        }
    }

    long nextDeadline() {
        return expiries.earliestMillis();
    }

    void removeExpired() {
        expiries.handleDue(commit.nowMillis(), key -> {
            byte[] old = requireNonNull(transaction.get(key));
            commit.discard(Value.of(old).publisherDisplayName(), Discard.EXPIRED, 1);
            delete(key, old);
        });
    }

    RetainedCounter counter() {
        return counter;
    }

    /** See {@link StateMachine#normalize}. */
    void normalize() {
        gaps.clear();
    }

    boolean mayMatch(LevelKeys filter) {
        return !gaps.cover(filter.first(), filter.end());
    }

    /** Begins a search at a position from an earlier one, or at the start if that is empty. */
    Search search(LevelKeys filter, byte[] position) {
        return new Search(filter, position);
    }

    /** Iterates over the topics that a filter could match, skipping the branches where it cannot. */
    final class Search implements AutoCloseable {
        private final LevelKeys filter;
        private final Store.Cursor cursor;

        private Search(LevelKeys filter, byte[] position) {
            this.filter = filter;
            cursor = transaction.scan(position.length > 0 ? position : filter.first(), filter.end());
        }

        boolean isDone() {
            return cursor.key() == null;
        }

        /** Moves past one topic, and returns its value if it matches and has not expired. */
        @Nullable
        Value next() {
            byte[] candidate = filter.nextCandidate(requireNonNull(cursor.key()));
            Value value = candidate == null ? Value.of(cursor.value()) : null;
            cursor.next();
            byte[] next = cursor.key();
            if (candidate != null && next != null && Store.KEY_ORDER.compare(next, candidate) < 0) {
                cursor.seek(candidate);
            }
            return value == null || value.message.expiresAt() <= commit.nowMillis() ? null : value;
        }

        byte[] position() {
            byte[] key = cursor.key();
            return key != null ? key : filter.end();
        }

        @Override
        public void close() {
            cursor.close();
        }
    }
}
