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

/** Accounts for one connection's memory in the {@link HttpBudget}, including headers that are still arriving. */
final class ConnectionMeter extends ChannelInboundHandlerAdapter {
    /** The memory that a connection and a small request use in Vert.x and Netty. */
    private static final int PLAIN_BYTES = 8 << 10;

    private static final int TLS_BYTES = 48 << 10;
    private static final int HEADER_BYTES = 160;

    /** Evicts idle connections when memory runs out. */
    interface Evictor {
        void setIdle(ConnectionMeter meter, boolean isIdle);

        void evictIfExhausted();
    }

    private final Evictor evictor;
    private final MemoryLease memory;
    private final long ownBytes;
    private final ChannelPipeline pipeline;
    private @Nullable Runnable dropBody;

    /** Netty's decoder keeps the buffer that it needed for the largest request. */
    private long largestHeadBytes;

    private long unfinishedHeadBytes;
    private boolean decodedAny;
    private int runningHandlers;
    private boolean closed;
    long activeAtNanos;

    ConnectionMeter(HttpConnection connection, Evictor evictor, HttpBudget budget) {

        this.evictor = evictor;
        memory = new MemoryLease(budget);
        ownBytes = connection.isSsl() ? TLS_BYTES : PLAIN_BYTES;
        // Vert.x has no public hook for bytes that are not yet a complete request.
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
        evictor.evictIfExhausted();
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

    /** Notes that the bytes read so far have become part of a request, which has a lease of its own. */
    void onProgress() {
        decodedAny = true;
        evictor.setIdle(this, runningHandlers == 0 && !closed);
    }

    /** Registers the action that frees the incoming body if the connection is evicted. */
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
        evictor.setIdle(this, runningHandlers == 0 && !closed);
        update();
    }

    void onClosed() {
        closed = true;
        evictor.setIdle(this, false);
        update();
    }

    /** Closes at once. Vert.x would first wait for unsent bytes, and they may be why memory is short. */
    @SuppressWarnings("FutureReturnValueIgnored") // Closing cannot fail.
    void evict() {
        onClosed();
        Optional.ofNullable(dropBody).ifPresent(Runnable::run);
        if (pipeline.get(HttpRequestDecoder.class) != null) {
            pipeline.firstContext().close();
            // Netty would free the decoder only after it has read all the other sockets that are ready.
            pipeline.remove(HttpRequestDecoder.class);
        }
    }

    /** A handler keeps its connection in memory, even one that is closed. */
    private void update() {
        memory.setTo(closed && runningHandlers == 0 ? 0 : ownBytes + largestHeadBytes + unfinishedHeadBytes);
    }
}
