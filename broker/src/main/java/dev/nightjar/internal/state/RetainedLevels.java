package dev.nightjar.internal.state;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.nightjar.admin.TopicLevel;
import dev.nightjar.api.Message;
import dev.nightjar.internal.store.Store;
import dev.nightjar.internal.store.Transaction;
import dev.nightjar.mqtt.codec.MessageView;
import dev.nightjar.mqtt.codec.Messages;
import java.util.ArrayList;
import java.util.List;

/** Lists the topic levels directly below a prefix of the retained topics, skipping what lies below each. */
final class RetainedLevels {
    /** After reading this much, levels are listed without their values, since commits wait meanwhile. */
    private static final int READ_BYTES = 2 << 20;

    private RetainedLevels() {}

    /** The prefix is empty or ends with a slash. */
    static List<TopicLevel> list(Transaction transaction, long nowMillis, String prefix, String from, int limit) {
        byte[] stem = LevelKeys.of(prefix);
        byte[] end = stem.clone();
        end[end.length - 1]++;
        var levels = new ArrayList<TopicLevel>();
        long bytes = 0;
        try (Store.Cursor cursor = transaction.scan(LevelKeys.of(prefix + from), end)) {
            for (byte[] key; levels.size() < limit && (key = cursor.key()) != null; ) {
                String rest = new String(key, stem.length, key.length - stem.length, UTF_8);
                int below = rest.indexOf(0);
                String name = below < 0 ? rest : rest.substring(0, below);
                byte[] past = LevelKeys.of(prefix + name + (char) 1);
                Retained.Value value = below < 0 && bytes < READ_BYTES ? Retained.Value.of(cursor.value()) : null;
                bytes += value == null ? 0 : value.message().end();
                if (below < 0) {
                    cursor.next();
                }
                byte[] next = cursor.key();
                boolean hasChildren = next != null && Store.KEY_ORDER.compare(next, past) < 0;
                if (hasChildren) {
                    cursor.seek(past);
                }
                levels.add(
                        value == null
                                ? new TopicLevel(name, hasChildren, below < 0, null, 0, 0, 0)
                                : level(name, hasChildren, value, nowMillis));
            }
        }
        return levels;
    }

    private static TopicLevel level(String name, boolean hasChildren, Retained.Value value, long nowMillis) {
        Message start = Messages.from(MessageView.of(value.message().recordWithin(Retained.PREVIEW_BYTES)), nowMillis);
        return new TopicLevel(
                name, hasChildren, true, start, value.message().payloadLength(), value.publishedAtMillis(), 0);
    }
}
