package dev.nightjar.internal.network;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.UnpooledByteBufAllocator;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Lets all the sockets of one loop send from the same buffer, which stays in the processor's cache. It holds the bytes of one
 * link at a time, until that link flushes or another one writes.
 */
final class WriteBuffer {
    /** A socket. */
    interface Target {
        /** Takes all of the bytes, which are valid only during the call. */
        void send(ByteBuffer bytes);
    }

    private static final int BYTES = 320 << 10;

    private final ByteBuf memory = UnpooledByteBufAllocator.DEFAULT.directBuffer(BYTES);
    private final ByteBuffer gathered = memory.nioBuffer(0, BYTES);
    private @Nullable Target owner;

    @SuppressWarnings("ReferenceEquality") // It asks whether they are the same object.
    void add(Target link, byte[] data, int at, int length) {
        for (int end = at + length; at < end; ) {
            if (owner != link || !gathered.hasRemaining()) {
                passOn();
                gathered.clear();
                owner = link;
            }
            int piece = Math.min(end - at, gathered.remaining());
            gathered.put(data, at, piece);
            at += piece;
        }
    }

    @SuppressWarnings("ReferenceEquality") // It asks whether they are the same object.
    void flush(Target link) {
        if (owner == link) {
            passOn();
        }
    }

    private void passOn() {
        Target link = owner;
        owner = null;
        if (link != null) {
            link.send(gathered.flip());
        }
    }

    void release() {
        memory.release();
    }
}
