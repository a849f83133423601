package dev.nightjar.internal.network;

import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.handler.ssl.SslHandshakeCompletionEvent;

/** While a handshake waits to be computed, Netty keeps all that arrives. This bounds what an unauthenticated peer can send then. */
final class TlsHandshakeLimit extends ChannelInboundHandlerAdapter {
    private static final int BYTES = 128 << 10;

    private long received;

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
        if (message instanceof ByteBuf bytes) {
            received += bytes.readableBytes();
        }
        context.fireChannelRead(message);
        if (received > BYTES && !context.isRemoved()) {
            // In TLS 1.3 an honest client may already be sending, so it is made to wait and not turned away.
            context.channel().config().setAutoRead(false);
        }
    }

    /** Returns the handler that notices the end of the handshake, and so must follow the TLS handler. */
    ChannelHandler afterHandshake() {
        return new ChannelInboundHandlerAdapter() {
            @Override
            public void userEventTriggered(ChannelHandlerContext context, Object event) {
                context.fireUserEventTriggered(event);
                if (event instanceof SslHandshakeCompletionEvent && !context.isRemoved()) {
                    context.pipeline().remove(TlsHandshakeLimit.this).remove(this);
                    context.channel().config().setAutoRead(true);
                }
            }
        };
    }
}
