package dev.nightjar.internal.network;

import static java.util.Objects.requireNonNull;

import dev.nightjar.internal.bridge.Dialer;
import dev.nightjar.mqtt.io.Link;
import dev.nightjar.mqtt.io.LinkListener;
import dev.nightjar.util.Text;
import io.netty.bootstrap.Bootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelPipeline;
import io.netty.handler.codec.http.DefaultHttpHeaders;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpClientCodec;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpObjectAggregator;
import io.netty.handler.codec.http.websocketx.WebSocketClientHandshaker;
import io.netty.handler.codec.http.websocketx.WebSocketClientHandshakerFactory;
import io.netty.handler.codec.http.websocketx.WebSocketVersion;
import io.netty.handler.ssl.SslHandler;
import io.netty.handler.ssl.SslHandshakeCompletionEvent;
import io.netty.util.ReferenceCountUtil;
import io.netty.util.concurrent.Future;
import java.net.InetAddress;
import java.net.URI;
import java.net.UnknownHostException;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Function;
import javax.net.ssl.SSLParameters;
import org.jspecify.annotations.Nullable;

/** Opens links to one address: looks the host up, connects, and passes through TLS and WebSocket as the address says. */
@SuppressWarnings("FutureReturnValueIgnored") // A failed write shows as the channel closing.
final class SocketDialer implements Dialer {
    private static final long TIMEOUT_SECONDS = 10;
    private static final int ANSWER_BYTES = 64 << 10;

    private final Bootstrap bootstrap;
    private final RemoteAddress remote;
    private final ReadBuffers buffers;
    private final Executor lookups;
    private final int frameLimit;

    SocketDialer(Bootstrap bootstrap, RemoteAddress remote, ReadBuffers buffers, Executor lookups, int frameLimit) {
        this.bootstrap = bootstrap;
        this.remote = remote;
        this.buffers = buffers;
        this.lookups = lookups;
        this.frameLimit = frameLimit;
    }

    @Override
    public String target() {
        return remote.toString();
    }

    @Override
    public void open(Function<Link, LinkListener> opened, Consumer<String> failed) {
        lookups.execute(() -> {
            try {
                List<InetAddress> hosts = List.of(InetAddress.getAllByName(remote.host));
                buffers.post(() -> new Attempt(hosts, opened, failed).start());
            } catch (UnknownHostException e) {
                buffers.post(() -> failed.accept("the host name is not known"));
            }
        });
    }

    private boolean isLayered() {
        return remote.tls != null || remote.isWebSocket();
    }

    /** Tries a name's first address, and passes on to the others if nothing answers there. */
    private final class Attempt extends ChannelInboundHandlerAdapter {
        private final List<InetAddress> hosts;
        private final Function<Link, LinkListener> opened;
        private final Consumer<String> failed;
        private @Nullable WebSocketClientHandshaker webSocket;
        private @Nullable Future<?> timeout;
        private boolean answered;
        private boolean over;

        Attempt(List<InetAddress> hosts, Function<Link, LinkListener> opened, Consumer<String> failed) {
            this.hosts = hosts;
            this.opened = opened;
            this.failed = failed;
        }

        void start() {
            ChannelFuture connecting = bootstrap
                    .clone()
                    .handler(new ChannelInitializer<>() {
                        @Override
                        protected void initChannel(Channel channel) {
                            addLayers(channel);
                        }
                    })
                    .connect(hosts.getFirst(), remote.port);
            Channel channel = connecting.channel();
            timeout = bootstrap
                    .config()
                    .group()
                    .schedule(
                            () -> fail(channel, "no answer came within " + TIMEOUT_SECONDS + " s"),
                            TIMEOUT_SECONDS,
                            TimeUnit.SECONDS);
            connecting.addListener(done -> {
                if (!done.isSuccess()) {
                    fail(
                            channel,
                            String.valueOf(done.cause().getMessage())
                                    .replaceFirst(".*(failed|error\\(.*\\)): ", "")
                                    .replaceFirst(": .*", ""));
                }
            });
        }

        private void addLayers(Channel channel) {
            ChannelPipeline pipeline = channel.pipeline();
            if (remote.tls != null) {
                SslHandler tls = remote.tls.newHandler(channel.alloc(), remote.serverName, remote.port);
                SSLParameters parameters = tls.engine().getSSLParameters();
                parameters.setEndpointIdentificationAlgorithm("HTTPS");
                tls.engine().setSSLParameters(parameters);
                pipeline.addLast(Tls.withTimeouts(tls));
            }
            if (remote.isWebSocket()) {
                pipeline.addLast(new HttpClientCodec(), new HttpObjectAggregator(ANSWER_BYTES));
            }
            buffers.applyTo(channel, isLayered());
            pipeline.addLast(this);
        }

        @Override
        public void channelActive(ChannelHandlerContext context) {
            answered = true;
            if (remote.tls == null) {
                onStream(context);
            }
        }

        @Override
        public void userEventTriggered(ChannelHandlerContext context, Object event) {
            if (event instanceof SslHandshakeCompletionEvent handshake && answered) {
                if (handshake.isSuccess()) {
                    onStream(context);
                } else {
                    fail(
                            context.channel(),
                            "TLS failed: "
                                    + Text.quote(
                                            String.valueOf(handshake.cause().getMessage())));
                }
            }
        }

        private void onStream(ChannelHandlerContext context) {
            if (remote.isWebSocket()) {
                URI url = remote.url.getRawPath().isEmpty()
                        ? remote.url.resolve(
                                "/mqtt" + (remote.url.getRawQuery() == null ? "" : "?" + remote.url.getRawQuery()))
                        : remote.url;
                // With no Origin header, since this is no web page.
                webSocket = WebSocketClientHandshakerFactory.newHandshaker(
                        url,
                        WebSocketVersion.V13,
                        "mqtt",
                        false,
                        new DefaultHttpHeaders().set(HttpHeaderNames.HOST, remote.url.getRawAuthority()),
                        frameLimit,
                        true,
                        false,
                        -1,
                        false,
                        false);
                webSocket.handshake(context.channel());
            } else {
                succeed(context.channel());
                context.pipeline().remove(this);
            }
        }

        @Override
        public void channelRead(ChannelHandlerContext context, Object message) {
            try {
                if (message instanceof FullHttpResponse response && webSocket != null) {
                    webSocket.finishHandshake(context.channel(), response);
                    // Netty puts its frame codec in place in a task of its own.
                    context.executor().execute(() -> {
                        if (!over) {
                            WebSocketStream.replace(this, context.pipeline(), succeed(context.channel()));
                        }
                    });
                }
            } finally {
                ReferenceCountUtil.release(message);
            }
        }

        private SocketLink succeed(Channel channel) {
            over = true;
            requireNonNull(timeout).cancel(false);
            var link = new SocketLink(channel, buffers, isLayered(), false, opened);
            channel.pipeline().addLast("mqtt", link);
            return link;
        }

        @Override
        public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
            fail(context.channel(), Text.quote(String.valueOf(cause.getMessage())));
        }

        @Override
        public void channelInactive(ChannelHandlerContext context) {
            fail(context.channel(), "the other side closed the connection");
        }

        private void fail(Channel channel, String why) {
            if (!over) {
                over = true;
                requireNonNull(timeout).cancel(false);
                channel.close();
                if (answered || hosts.size() == 1) {
                    failed.accept(why);
                } else {
                    new Attempt(hosts.subList(1, hosts.size()), opened, failed).start();
                }
            }
        }
    }
}
