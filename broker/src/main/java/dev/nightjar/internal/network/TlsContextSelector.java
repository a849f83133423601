package dev.nightjar.internal.network;

import dev.nightjar.mqtt.codec.Bytes;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.ssl.SslClientHelloHandler;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslHandler;
import io.netty.util.concurrent.Future;
import io.netty.util.concurrent.Promise;
import java.util.concurrent.Executor;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Waits for a ClientHello, and then takes its own place in the pipeline with the TLS handler that was chosen for it. */
final class TlsContextSelector extends SslClientHelloHandler<SslContext> {
    private static final int LARGEST_HELLO_BYTES = 64 << 10;

    private final Function<byte[], SslContext> contexts;
    private final Executor handshakes;

    TlsContextSelector(Function<byte[], SslContext> contexts, Executor handshakes) {
        super(LARGEST_HELLO_BYTES);
        this.contexts = contexts;
        this.handshakes = handshakes;
    }

    @Override
    protected Future<SslContext> lookup(ChannelHandlerContext context, @Nullable ByteBuf hello) {
        byte[] body = hello == null ? Bytes.NONE : ByteBufUtil.getBytes(hello);
        Promise<SslContext> choice = context.executor().newPromise();
        handshakes.execute(() -> {
            try {
                choice.setSuccess(contexts.apply(body));
            } catch (RuntimeException | Error e) {
                choice.tryFailure(e);
            }
        });
        return choice;
    }

    @Override
    protected void onLookupComplete(ChannelHandlerContext context, Future<SslContext> choice) {
        if (!choice.isSuccess()) {
            context.fireExceptionCaught(choice.cause());
        } else if (context.channel().isActive() && !context.isRemoved()) {
            SslHandler tls = Tls.withTimeouts(choice.getNow().newHandler(context.alloc(), handshakes));
            context.pipeline().replace(this, null, tls);
        }
    }
}
