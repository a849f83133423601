package dev.nightjar.internal.network;

import dev.nightjar.mqtt.io.Link;
import dev.nightjar.mqtt.io.LinkListener;
import dev.nightjar.util.Text;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelOutboundBuffer;
import io.netty.channel.socket.ChannelOutputShutdownEvent;
import io.netty.channel.socket.DuplexChannel;
import io.netty.channel.unix.Socket;
import io.netty.channel.unix.UnixChannel;
import io.netty.handler.codec.DecoderException;
import io.netty.handler.codec.haproxy.HAProxyMessage;
import io.netty.handler.codec.haproxy.HAProxyProtocolException;
import io.netty.handler.ssl.NotSslRecordException;
import io.netty.handler.ssl.SslHandler;
import io.netty.util.NetUtil;
import io.netty.util.ReferenceCountUtil;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.security.cert.X509Certificate;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.stream.Stream;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLPeerUnverifiedException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Carries one connection's bytes over a Netty channel, at the end of whatever TLS or WebSocket its pipeline has. */
@SuppressWarnings("FutureReturnValueIgnored") // A failed write or close shows as the channel closing.
final class SocketLink extends ChannelInboundHandlerAdapter
        implements Link, WriteBuffer.Target, WebSocketStream.Listener {
    private static final Logger LOG = LoggerFactory.getLogger(SocketLink.class);
    private static final long LINGER_MILLIS = 5000;

    private final Channel channel;
    private final ReadBuffers buffers;
    private final boolean proxied;
    /** Null where bytes must pass through the pipeline: under TLS or a WebSocket, or without epoll. */
    private final @Nullable Socket bare;

    private final LinkListener connection;
    private InetSocketAddress address;
    private Map<String, List<String>> query = Map.of();
    /** Whether the channel may hold bytes that the socket has not taken. */
    private boolean queued;

    private boolean stuck;
    private boolean carriedMqtt;

    SocketLink(
            Channel channel,
            ReadBuffers buffers,
            boolean layered,
            boolean proxied,
            Function<Link, LinkListener> opened) {
        bare = !layered && channel instanceof UnixChannel unix ? (Socket) unix.fd() : null;
        this.channel = channel;
        this.buffers = buffers;
        this.proxied = proxied;
        address = (InetSocketAddress) channel.remoteAddress();
        connection = opened.apply(this);
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
        try {
            if (message instanceof ByteBuf received) {
                carriedMqtt = true;
                buffers.deliver(received, connection);
            } else if (message instanceof HAProxyMessage header) {
                InetAddress source = header.sourceAddress() == null
                        ? null
                        : NetUtil.createInetAddressFromIpAddressString(header.sourceAddress());
                address = source == null ? address : new InetSocketAddress(source, header.sourcePort());
                connection.onProxyHeader();
            }
        } finally {
            ReferenceCountUtil.release(message);
        }
    }

    @Override
    public void channelWritabilityChanged(ChannelHandlerContext context) {
        // Netty also reports the changes that a write makes and its flush undoes at once.
        if (stuck && channel.isWritable()) {
            stuck = false;
            buffers.post(connection::onWritable);
        }
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
        endOfStream();
    }

    @Override
    public void userEventTriggered(ChannelHandlerContext context, Object event) {
        if (event instanceof ChannelOutputShutdownEvent) {
            channel.config().setAutoRead(true); // A write failed. Reading on finds the end of the stream.
        }
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable thrown) {
        Throwable cause = thrown instanceof DecoderException && thrown.getCause() != null ? thrown.getCause() : thrown;
        // Netty's messages for the first two hold the bytes that came, which may be a CONNECT with its password.
        if (cause instanceof NotSslRecordException) {
            fail("this port takes TLS, and it sent something else");
        } else if (cause instanceof HAProxyProtocolException || thrown instanceof HAProxyProtocolException) {
            fail("it is a trusted proxy, and sent no valid PROXY header");
        } else if (cause instanceof SSLException || thrown instanceof DecoderException) {
            fail((cause instanceof SSLException ? "TLS failed: " : "its bytes could not be decoded: ")
                    + Text.quote(String.valueOf(cause.getMessage())));
        } else if (cause instanceof IOException) {
            LOG.debug("The connection from {} failed: {}", address, cause.toString());
        } else {
            LOG.error("Unexpected failure on the connection from {}", address, cause);
            channel.close();
        }
    }

    void upgraded(Map<String, List<String>> urlQuery) {
        query = urlQuery;
    }

    @Override
    public void endOfStream() {
        buffers.post(connection::onClosed);
    }

    @Override
    public void fail(String explanation) {
        connection.onBroken(explanation);
    }

    @Override
    public void holds(long bytes) {
        connection.onLinkHolds(bytes);
    }

    @Override
    public void write(byte[] data, int at, int length) {
        if (bare != null && !isQueueing()) {
            buffers.writeBuffer.add(this, data, at, length);
        } else {
            buffers.writeBuffer.flush(this);
            queue(ByteBuffer.wrap(data, at, length));
        }
    }

    private boolean isQueueing() {
        if (queued) {
            ChannelOutboundBuffer unsent = channel.unsafe().outboundBuffer();
            queued = unsent == null || unsent.totalPendingWriteBytes() > 0;
        }
        return queued;
    }

    /** Offers bytes to the socket. Netty takes over what is left, and finds any failure again. */
    @Override
    public void send(ByteBuffer bytes) {
        try {
            // A closed socket's number may already be another's.
            if (bare != null && !queued && bare.isOpen()) {
                bytes.position(bare.send(bytes, 0, bytes.limit()));
            }
        } catch (IOException e) {
            LOG.debug("The connection from {} failed: {}", address, e.toString());
        }
        if (bytes.hasRemaining()) {
            queue(bytes);
        }
    }

    private void queue(ByteBuffer bytes) {
        queued = true;
        try {
            channel.write(channel.alloc().directBuffer(bytes.remaining()).writeBytes(bytes), channel.voidPromise());
        } catch (OutOfMemoryError e) {
            // Of direct memory. It must end this subscriber, not the publisher whose turn it is.
            channel.pipeline().fireExceptionCaught(e);
        }
    }

    @Override
    public boolean flush() {
        buffers.writeBuffer.flush(this);
        if (queued) {
            channel.flush();
        }
        stuck = queued && !channel.isWritable();
        return !stuck;
    }

    @Override
    public void setReading(boolean reading) {
        channel.config().setAutoRead(reading);
    }

    /** Closing with unread input would reset the connection and could destroy the last packets, so input is drained. */
    @Override
    public void close(boolean linger) {
        WebSocketStream.close(channel.pipeline());
        if (!linger || !carriedMqtt || !channel.isActive()) {
            channel.close();
            return;
        }
        channel.config().setAutoRead(true);
        buffers.lingering.incrementAndGet();
        SslHandler tls = channel.pipeline().get(SslHandler.class);
        (tls != null ? tls.closeOutbound() : channel.pipeline().firstContext().writeAndFlush(Unpooled.EMPTY_BUFFER))
                .addListener(written -> {
                    buffers.lingering.decrementAndGet();
                    ((DuplexChannel) channel).shutdownOutput();
                });
        channel.pipeline().addFirst(new Drain());
        var timeout = channel.eventLoop().schedule(() -> channel.close(), LINGER_MILLIS, TimeUnit.MILLISECONDS);
        channel.closeFuture().addListener(closed -> timeout.cancel(false));
    }

    @Override
    public InetSocketAddress address() {
        return address;
    }

    @Override
    public int localPort() {
        return channel.localAddress() instanceof InetSocketAddress local ? local.getPort() : 0;
    }

    @Override
    public boolean isProxied() {
        return proxied;
    }

    @Override
    public List<X509Certificate> certificates() {
        SslHandler tls = channel.pipeline().get(SslHandler.class);
        try {
            return tls == null
                    ? List.of()
                    : Stream.of(tls.engine().getSession().getPeerCertificates())
                            .map(X509Certificate.class::cast)
                            .toList();
        } catch (SSLPeerUnverifiedException e) {
            return List.of();
        }
    }

    @Override
    public Map<String, List<String>> takeQuery() {
        Map<String, List<String>> taken = query;
        query = Map.of();
        return taken;
    }

    /** Drops input before any decoder can gather it. */
    private static final class Drain extends ChannelInboundHandlerAdapter {
        @Override
        public void channelRead(ChannelHandlerContext context, Object message) {
            ReferenceCountUtil.release(message);
        }
    }
}
