package dev.nightjar.internal.queue;

import dev.nightjar.internal.store.KeySpace;
import dev.nightjar.mqtt.codec.Bytes;
import dev.nightjar.mqtt.codec.DeliveryOptions;
import dev.nightjar.mqtt.codec.MessageView;
import dev.nightjar.mqtt.codec.Reader;
import dev.nightjar.mqtt.codec.Writer;
import java.util.ArrayList;
import java.util.List;

/** The ranges that one commit added to one queue, stored under one key. */
final class Chunk {
    private static final int ITEM_BYTES = 16;
    private static final int EXTRA_BYTES = 48;
    private static final int MAX_RANGES = 1024;
    private static final int MAX_BYTES = 256 << 10;

    // The flags of a stored range. Its sequence number is stored only if it does not follow the previous range.
    private static final int QOS = 0x03;
    private static final int NUMBERED = 0x04;
    private static final int EXPIRES = 0x08;
    private static final int HAS_BODY = 0x10;
    private static final int ASSIGNED = 0x20;

    /** A range whose records lie in the body with this id or, if the id is 0, in the chunk itself. */
    record Item(MessageRange range, long body, int size) {
        /** Returns about how much the chunk copies from it, beyond a fixed header. */
        long copiedBytes() {
            SharedAssignment assignment = range.assignment();
            return (body == 0 ? size : 0L)
                    + range.options().identifiersSize()
                    + (assignment == null ? 0 : assignment.group().length());
        }
    }

    final List<Item> items = new ArrayList<>();
    /** When to look for expired ranges. */
    long sweepAt = MessageView.NEVER;

    /** Roughly the size of the stored value. */
    long storedBytes;

    private long bytes;

    void add(Item item) {
        items.add(item);
        bytes += item.size;
        storedBytes += ITEM_BYTES + (item.body == 0 ? item.size : 0);
        sweepAt = Math.min(sweepAt, item.range.expiresAt());
    }

    boolean isFull() {
        return items.size() >= MAX_RANGES || bytes >= MAX_BYTES;
    }

    static byte[] key(long queueId, long end) {
        return KeySpace.CHUNK.key().i64(queueId).i64(end).toBytes();
    }

    static long queueId(byte[] key) {
        return Bytes.getLong(key, 1);
    }

    static long end(byte[] key) {
        return Bytes.getLong(key, 1 + Long.BYTES);
    }

    byte[] toBytes() {
        var out = new Writer((int) storedBytes + EXTRA_BYTES * items.size()).i64(sweepAt);
        long next = -1;
        for (Item item : items) {
            MessageRange range = item.range;
            boolean numbered = range.first() != next;
            boolean expires = range.expiresAt() != MessageView.NEVER;
            out.u8(range.qos()
                    | (numbered ? NUMBERED : 0)
                    | (expires ? EXPIRES : 0)
                    | (item.body != 0 ? HAS_BODY : 0)
                    | (range.assignment() != null ? ASSIGNED : 0));
            if (numbered) {
                out.i64(range.first());
            }
            if (expires) {
                out.i64(range.expiresAt());
            }
            range.options().write(out);
            if (range.assignment() != null) {
                range.assignment().write(out);
            }
            out.varint(range.count()).u32(item.size);
            if (item.body != 0) {
                out.i64(item.body);
            } else {
                out.bytes(range.data(), range.from(), item.size);
            }
            next = range.end();
        }
        return out.toBytes();
    }

    static Chunk of(byte[] value) {
        var chunk = new Chunk();
        var in = Reader.of(value);
        long sweepAt = in.i64();
        for (long next = -1; in.hasMore(); ) {
            int flags = in.u8();
            long first = (flags & NUMBERED) != 0 ? in.i64() : next;
            long expiresAt = (flags & EXPIRES) != 0 ? in.i64() : MessageView.NEVER;
            DeliveryOptions options = DeliveryOptions.read(in);
            SharedAssignment assignment = (flags & ASSIGNED) != 0 ? SharedAssignment.read(in) : null;
            int count = in.varint();
            int size = (int) in.u32();
            long body = (flags & HAS_BODY) != 0 ? in.i64() : 0;
            int from = in.skip(body == 0 ? size : 0);
            chunk.add(new Item(
                    new MessageRange(
                            first, count, flags & QOS, expiresAt, options, assignment, value, from, in.position()),
                    body,
                    size));
            next = first + count;
        }
        chunk.sweepAt = sweepAt;
        return chunk;
    }
}
