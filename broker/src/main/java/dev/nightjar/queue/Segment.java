package dev.nightjar.queue;

import dev.nightjar.store.KeySpace;
import dev.nightjar.wire.Bytes;
import dev.nightjar.wire.Grant;
import dev.nightjar.wire.Publication;
import dev.nightjar.wire.Reader;
import dev.nightjar.wire.Writer;
import java.util.ArrayList;
import java.util.List;

/** The runs that one batch added to one queue, stored under one key. */
final class Segment {
    private static final int MOST_RUNS = 1024;
    private static final int MOST_BYTES = 256 << 10;

    /** A run whose records lie in a body or, where the body is 0, in the segment itself. */
    record Item(Run run, long body, int size) {}

    final List<Item> items = new ArrayList<>();
    /** When to look for expired runs. */
    long sweepAt = Publication.NEVER;

    private long bytes;

    void add(Item item) {
        items.add(item);
        bytes += item.size;
        sweepAt = Math.min(sweepAt, item.run.expiresAt());
    }

    boolean isFull() {
        return items.size() >= MOST_RUNS || bytes >= MOST_BYTES;
    }

    static byte[] key(long queueId, long end) {
        return KeySpace.SEGMENT.key().i64(queueId).i64(end).toBytes();
    }

    static long queueId(byte[] key) {
        return Bytes.getLong(key, 1);
    }

    static long end(byte[] key) {
        return Bytes.getLong(key, 1 + Long.BYTES);
    }

    byte[] toBytes() {
        var out = new Writer().i64(sweepAt);
        long next = -1;
        for (Item item : items) {
            Run run = item.run;
            boolean numbered = run.first() != next;
            boolean expires = run.expiresAt() != Publication.NEVER;
            out.u8(run.qos() | (numbered ? 4 : 0) | (expires ? 8 : 0) | (item.body != 0 ? 16 : 0));
            if (numbered) {
                out.i64(run.first());
            }
            if (expires) {
                out.i64(run.expiresAt());
            }
            run.grant().write(out);
            out.optionalString(run.group()).varint(run.count()).u32(item.size);
            if (item.body != 0) {
                out.i64(item.body);
            } else {
                out.bytes(run.data(), run.from(), item.size);
            }
            next = run.end();
        }
        return out.toBytes();
    }

    static Segment of(byte[] value) {
        var segment = new Segment();
        var in = Reader.of(value);
        long sweepAt = in.i64();
        for (long next = -1; in.hasMore(); ) {
            int flags = in.u8();
            long first = (flags & 4) != 0 ? in.i64() : next;
            long expiresAt = (flags & 8) != 0 ? in.i64() : Publication.NEVER;
            Grant grant = Grant.read(in);
            String group = in.optionalString("a group");
            int count = in.varint();
            int size = (int) in.u32();
            long body = (flags & 16) != 0 ? in.i64() : 0;
            int from = in.skip(body == 0 ? size : 0);
            segment.add(new Item(
                    new Run(first, count, flags & 3, expiresAt, grant, group, value, from, in.position()), body, size));
            next = first + count;
        }
        segment.sweepAt = sweepAt;
        return segment;
    }
}
