package dev.nightjar.internal.network;

import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelDuplexHandler;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelPipeline;
import io.netty.channel.ChannelPromise;
import io.netty.handler.codec.http.websocketx.BinaryWebSocketFrame;
import io.netty.handler.codec.http.websocketx.CloseWebSocketFrame;
import io.netty.handler.codec.http.websocketx.PingWebSocketFrame;
import io.netty.handler.codec.http.websocketx.PongWebSocketFrame;
import io.netty.handler.codec.http.websocketx.TextWebSocketFrame;
import io.netty.handler.codec.http.websocketx.WebSocketCloseStatus;
import io.netty.handler.codec.http.websocketx.WebSocketFrame;
import io.netty.handler.codec.http.websocketx.WebSocketFrameDecoder;

/** Makes one stream of bytes from a WebSocket's binary frames, wherever packets begin and end in them [MQTT-6.0.0-2]. */
@SuppressWarnings("FutureReturnValueIgnored") // A failed write shows as the channel closing.
final class WebSocketStream extends ChannelDuplexHandler {
    /** Takes what happens to the WebSocket, apart from its bytes. */
    interface Listener {
        void endOfStream();

        /** Ends the connection, because a layer beneath MQTT went wrong. */
        void fail(String explanation);

        /** Reports how many received bytes cannot be passed on yet. */
        void holds(long bytes);
    }

    private final Listener link;
    /** About what the frame decoder holds of a frame that has not ended, which counts against the memory budget. */
    private long undecodedBytes;

    private boolean decodedAny;

    private WebSocketStream(Listener link) {
        this.link = link;
    }

    /** Takes a handshake handler's place. */
    static void replace(ChannelHandler handshake, ChannelPipeline pipeline, Listener link) {
        var stream = new WebSocketStream(link);
        pipeline.replace(handshake, null, stream);
        pipeline.addBefore(pipeline.context(WebSocketFrameDecoder.class).name(), null, stream.new Meter());
    }

    /** Sends a close frame, if the pipeline has a WebSocket. */
    static void close(ChannelPipeline pipeline) {
        if (pipeline.get(WebSocketStream.class) != null) {
            pipeline.writeAndFlush(new CloseWebSocketFrame(WebSocketCloseStatus.NORMAL_CLOSURE));
        }
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
        var frame = (WebSocketFrame) message;
        decodedAny = true;
        switch (frame) {
            case PingWebSocketFrame _
            when context.channel().isWritable() -> context.writeAndFlush(new PongWebSocketFrame(frame.content()));
            case PingWebSocketFrame _, PongWebSocketFrame _ -> frame.release();
            case CloseWebSocketFrame _ -> {
                frame.release();
                link.endOfStream();
            }
            case TextWebSocketFrame _ -> {
                frame.release();
                link.fail("it sent a WebSocket text frame"); // [MQTT-6.0.0-1]
            }
            default -> context.fireChannelRead(frame.content());
        }
    }

    @Override
    public void write(ChannelHandlerContext context, Object message, ChannelPromise promise) {
        context.write(
                message instanceof ByteBuf bytes && bytes.isReadable() ? new BinaryWebSocketFrame(bytes) : message,
                promise);
    }

    private final class Meter extends ChannelInboundHandlerAdapter {
        @Override
        public void channelRead(ChannelHandlerContext context, Object message) {
            long arrived = message instanceof ByteBuf bytes ? bytes.readableBytes() : 0;
            decodedAny = false;
            context.fireChannelRead(message);
            undecodedBytes = decodedAny ? 0 : undecodedBytes + arrived;
            link.holds(undecodedBytes);
        }
    }
}
