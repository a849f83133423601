package dev.nightjar.net;

import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.handler.ssl.SslHandler;

/** While a handshake waits to be computed, Netty keeps all that arrives. This bounds what a stranger can send then. */
final class TlsHandshakeLimit extends ChannelInboundHandlerAdapter {
    private static final int BYTES = 128 << 10;

    private final SslHandler tls;
    private long received;

    TlsHandshakeLimit(SslHandler tls) {
        this.tls = tls;
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
        if (message instanceof ByteBuf bytes) {
            received += bytes.readableBytes();
        }
        context.fireChannelRead(message);
        if (tls.handshakeFuture().isDone()) {
            context.pipeline().remove(this);
        } else if (received > BYTES) {
            // In TLS 1.3 an honest client may already be sending, so it is made to wait and not turned away.
            context.channel().config().setAutoRead(false);
            tls.handshakeFuture().addListener(done -> context.channel().config().setAutoRead(true));
        }
    }
}
