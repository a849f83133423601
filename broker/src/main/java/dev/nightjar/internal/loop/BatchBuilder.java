package dev.nightjar.internal.loop;

import static java.util.Objects.requireNonNull;

import dev.nightjar.internal.origin.Origin;
import dev.nightjar.internal.state.PublishBatch;
import dev.nightjar.mqtt.codec.MessageView;
import dev.nightjar.mqtt.codec.Writer;
import org.jspecify.annotations.Nullable;

/** Gathers one publisher's consecutive messages into a {@link PublishBatch}. */
public final class BatchBuilder {
    private static final int FULL_BYTES = 64 << 10;
    /** A message of this size travels alone, so that its record is shared instead of copied again. */
    private static final int ALONE_BYTES = 16 << 10;

    private final Writer records = new Writer();
    private byte @Nullable [] alone;
    private @Nullable Origin origin;

    public boolean isEmpty() {
        return origin == null;
    }

    boolean isFull() {
        return alone != null || records.size() >= FULL_BYTES;
    }

    /** Tells whether a message can join the batch that has begun. */
    public boolean continuesWith(Origin sender, MessageView message) {
        return origin != null
                && origin.connection() == sender.connection()
                && !isFull()
                && message.recordSize() < ALONE_BYTES;
    }

    public void add(Origin sender, MessageView message) {
        origin = sender;
        int size = message.recordSize();
        if (size >= ALONE_BYTES) {
            alone = message.record();
        } else {
            int at = records.reserve(size);
            message.writeRecord(records.data(), at);
        }
    }

    public PublishBatch take() {
        var batch = new PublishBatch(requireNonNull(origin), alone != null ? alone : records.toBytes());
        records.clear();
        alone = null;
        origin = null;
        return batch;
    }
}
