package dev.nightjar.net;

import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Says in one line a minute why a listener cannot accept. Netty tries again each second, and would log a stack trace. */
final class AcceptFailures extends ChannelInboundHandlerAdapter {
    private static final Logger LOG = LoggerFactory.getLogger(AcceptFailures.class);

    private long quietUntilNanos = System.nanoTime();

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        if (System.nanoTime() - quietUntilNanos >= 0) {
            quietUntilNanos = System.nanoTime() + TimeUnit.MINUTES.toNanos(1);
            LOG.warn("New connections to {} have to wait: {}", context.channel().localAddress(), cause.getMessage());
        }
    }
}
