package dev.nightjar.internal.network;

import dev.nightjar.mqtt.io.LinkListener;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.Unpooled;
import io.netty.buffer.UnpooledByteBufAllocator;
import io.netty.channel.AdaptiveRecvByteBufAllocator;
import io.netty.channel.Channel;
import io.netty.channel.ChannelConfig;
import io.netty.channel.RecvByteBufAllocator;
import io.netty.util.UncheckedBooleanSupplier;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** Lets all the sockets of one loop read into the same buffers, so that none holds a buffer of its own. */
final class ReadBuffers implements RecvByteBufAllocator, RecvByteBufAllocator.ExtendedHandle {

    private static final int SPARING_READ_BYTES = 8 << 10;
    private static final int DECODED_READ_BYTES = 128 << 10;
    /** Reads from one socket before the others have their turn. */
    private static final int READS_IN_A_ROW = 4;

    /** The links that are closed and still have bytes to write. */
    final AtomicInteger lingering = new AtomicInteger();

    final WriteBuffer writeBuffer = new WriteBuffer();

    private final Executor loop;
    private final BooleanSupplier sparing;
    private final byte[] copy;
    private final ByteBuf direct;
    private final ByteBuf small;
    private @Nullable ChannelConfig config;
    private int reads;
    private int attemptedBytes;
    private int lastBytes;

    ReadBuffers(Executor loop, int readBytes, BooleanSupplier sparing) {
        this.loop = loop;
        this.sparing = sparing;
        copy = new byte[readBytes];
        direct = Unpooled.unreleasableBuffer(UnpooledByteBufAllocator.DEFAULT.directBuffer(copy.length));
        small = direct.slice(0, SPARING_READ_BYTES);
    }

    /** Passes received bytes on as an array, which is faster to parse than any buffer. */
    void deliver(ByteBuf received, LinkListener connection) {
        while (received.isReadable()) {
            int length = Math.min(received.readableBytes(), copy.length);
            received.readBytes(copy, 0, length);
            connection.onBytes(copy, length);
        }
    }

    void post(Runnable task) {
        loop.execute(task);
    }

    /** Decoders keep part of what they read, so they cannot share the loop's buffer. */
    void applyTo(Channel channel, boolean decoded) {
        channel.config()
                .setRecvByteBufAllocator(
                        decoded
                                ? new AdaptiveRecvByteBufAllocator(64, 2048, DECODED_READ_BYTES)
                                        .maxMessagesPerRead(READS_IN_A_ROW)
                                : this);
    }

    boolean hasUnsentOutput() {
        return lingering.get() > 0;
    }

    void release() {
        direct.unwrap().release();
        writeBuffer.release();
    }

    @Override
    public ExtendedHandle newHandle() {
        return this;
    }

    @Override
    public ByteBuf allocate(ByteBufAllocator allocator) {
        return (sparing.getAsBoolean() ? small : direct).clear();
    }

    @Override
    public int guess() {
        return copy.length;
    }

    @Override
    public void reset(ChannelConfig channelConfig) {
        config = channelConfig;
        reads = 0;
    }

    @Override
    public void incMessagesRead(int count) {
        reads += count;
    }

    @Override
    public void lastBytesRead(int bytes) {
        lastBytes = bytes;
    }

    @Override
    public int lastBytesRead() {
        return lastBytes;
    }

    @Override
    public void attemptedBytesRead(int bytes) {
        attemptedBytes = bytes;
    }

    @Override
    public int attemptedBytesRead() {
        return attemptedBytes;
    }

    @Override
    public boolean continueReading() {
        return lastBytes == attemptedBytes && reads < READS_IN_A_ROW && config != null && config.isAutoRead();
    }

    @Override
    public boolean continueReading(UncheckedBooleanSupplier maybeMoreData) {
        return continueReading();
    }

    @Override
    public void readComplete() {}
}
