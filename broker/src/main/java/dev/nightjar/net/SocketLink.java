package dev.nightjar.net;

import dev.nightjar.io.Link;
import dev.nightjar.session.Access;
import dev.nightjar.session.Connection;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.socket.ChannelOutputShutdownEvent;
import io.netty.channel.socket.DuplexChannel;
import java.io.IOException;
import java.net.SocketAddress;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Carries one connection's bytes over a Netty channel. */
@SuppressWarnings("FutureReturnValueIgnored") // A failed write or close shows as the channel closing.
final class SocketLink extends ChannelInboundHandlerAdapter implements Link {
    private static final Logger LOG = LoggerFactory.getLogger(SocketLink.class);
    private static final long LINGER_MILLIS = 5000;

    private final Channel channel;
    private final Reads reads;
    private final SocketAddress address;
    private final Connection connection;
    private boolean stuck;

    SocketLink(Channel channel, Reads reads, Access access) {
        this.channel = channel;
        this.reads = reads;
        address = channel.remoteAddress();
        connection = reads.loop.open(this, access);
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
        var received = (ByteBuf) message;
        try {
            reads.deliver(received, connection);
        } finally {
            received.release();
        }
    }

    @Override
    public void channelWritabilityChanged(ChannelHandlerContext context) {
        // Netty also reports the changes that a write makes and its flush undoes at once.
        if (stuck && channel.isWritable()) {
            stuck = false;
            reads.loop.post(connection::onWritable);
        }
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
        reads.loop.post(connection::onClosed);
    }

    @Override
    public void userEventTriggered(ChannelHandlerContext context, Object event) {
        if (event instanceof ChannelOutputShutdownEvent) {
            channel.config().setAutoRead(true); // A write failed. Reading on finds the end of the stream.
        }
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        if (cause instanceof IOException) {
            LOG.debug("The connection from {} failed: {}", address, cause.toString());
        } else {
            LOG.error("Unexpected failure on the connection from {}", address, cause);
            channel.close();
        }
    }

    @Override
    public void write(byte[] data, int at, int length) {
        try {
            channel.write(channel.alloc().directBuffer(length).writeBytes(data, at, length), channel.voidPromise());
        } catch (
                OutOfMemoryError
                        e) { // Of direct memory. It must end this subscriber, not the publisher whose turn it is.
            channel.pipeline().fireExceptionCaught(e);
        }
    }

    @Override
    public boolean flush() {
        channel.flush();
        stuck = !channel.isWritable();
        return !stuck;
    }

    @Override
    public void setReading(boolean reading) {
        channel.config().setAutoRead(reading);
    }

    /** Closing with unread input would reset the connection and could destroy the last packets, so input is drained. */
    @Override
    public void close(boolean linger) {
        if (!linger || !channel.isActive()) {
            channel.close();
            return;
        }
        channel.config().setAutoRead(true);
        reads.lingering.incrementAndGet();
        channel.writeAndFlush(Unpooled.EMPTY_BUFFER).addListener(written -> {
            reads.lingering.decrementAndGet();
            ((DuplexChannel) channel).shutdownOutput();
        });
        var timeout = channel.eventLoop().schedule(() -> channel.close(), LINGER_MILLIS, TimeUnit.MILLISECONDS);
        channel.closeFuture().addListener(closed -> timeout.cancel(false));
    }

    @Override
    public SocketAddress address() {
        return address;
    }
}
