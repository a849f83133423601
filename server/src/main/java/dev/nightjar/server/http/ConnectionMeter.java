package dev.nightjar.server.http;

import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelPipeline;
import io.netty.handler.codec.http.HttpRequestDecoder;
import io.vertx.core.http.HttpConnection;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.impl.HttpServerConnection;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Charges one connection to the {@link HttpBudget}, with the headers that it has sent or is still sending. */
final class ConnectionMeter extends ChannelInboundHandlerAdapter {
    /** What a connection and a small request take in Vert.x and Netty. */
    private static final int PLAIN_BYTES = 8 << 10;

    private static final int TLS_BYTES = 48 << 10;
    private static final int HEADER_BYTES = 160;

    private final HttpConnections owner;
    private final MemoryLease memory;
    private final long ownBytes;
    private final ChannelPipeline pipeline;
    private @Nullable Runnable dropBody;

    /** The decoder keeps the buffer that it needed for the largest request. */
    private long largestHeadBytes;

    private long unfinishedHeadBytes;
    private boolean decodedAny;
    private int runningHandlers;
    private boolean closed;
    long activeAtNanos;

    ConnectionMeter(HttpConnection connection, HttpConnections owner, HttpBudget budget) {

        this.owner = owner;
        memory = new MemoryLease(budget);
        ownBytes = connection.isSsl() ? TLS_BYTES : PLAIN_BYTES;
        // Vert.x has no public way to hear of bytes that are not a request yet.
        pipeline = ((HttpServerConnection) connection).channelHandlerContext().pipeline();
        pipeline.addBefore(pipeline.context(HttpRequestDecoder.class).name(), null, this);
        update();
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
        ByteBuf bytes = ((ByteBuf) message).retainedDuplicate();
        try {
            decodedAny = false;
            context.fireChannelRead(message);
            unfinishedHeadBytes =
                    decodedAny ? 0 : unfinishedHeadBytes + 2L * bytes.readableBytes() + HEADER_BYTES * lines(bytes);
            update();
        } finally {
            bytes.release();
        }
        owner.evictIfExhausted();
    }

    private static long lines(ByteBuf bytes) {
        long[] lines = {0};
        bytes.forEachByte(next -> {
            lines[0] += next == '\n' ? 1 : 0;
            return true;
        });
        return lines[0];
    }

    void onHead(HttpServerRequest request) {
        long bytes = request.uri().length();
        for (Map.Entry<String, String> header : request.headers()) {
            bytes += HEADER_BYTES + header.getKey().length() + header.getValue().length();
        }
        largestHeadBytes = Math.max(largestHeadBytes, 3 * bytes);
        onProgress();
    }

    /** Hears that bytes have become part of a request, which has a charge of its own. */
    void onProgress() {
        decodedAny = true;
        owner.setIdle(this, runningHandlers == 0 && !closed);
    }

    /** Takes what frees the body that is arriving, in case the connection is closed for its memory. */
    void onBodyBegun(Runnable drop) {
        dropBody = drop;
    }

    void onHandlerStarted() {
        dropBody = null;
        runningHandlers++;
        onProgress();
    }

    void onHandlerFinished() {
        runningHandlers--;
        owner.setIdle(this, runningHandlers == 0 && !closed);
        update();
    }

    void onClosed() {
        closed = true;
        owner.setIdle(this, false);
        update();
    }

    /** Closes at once. Vert.x would first wait for what is unsent, which may be the very reason. */
    @SuppressWarnings("FutureReturnValueIgnored") // Closing cannot fail.
    void evict() {
        onClosed();
        Optional.ofNullable(dropBody).ifPresent(Runnable::run);
        if (pipeline.get(HttpRequestDecoder.class) != null) {
            pipeline.firstContext().close();
            // Netty lets go of it only after it has read all the other sockets that are ready.
            pipeline.remove(HttpRequestDecoder.class);
        }
    }

    /** A handler keeps its connection in memory, even one that is closed. */
    private void update() {
        memory.setTo(closed && runningHandlers == 0 ? 0 : ownBytes + largestHeadBytes + unfinishedHeadBytes);
    }
}
