package dev.nightjar.internal.network;

import static java.util.Objects.requireNonNull;

import dev.nightjar.api.NightjarException;
import dev.nightjar.internal.bridge.Dialer;
import dev.nightjar.internal.connection.Acceptor;
import dev.nightjar.internal.loop.EventLoop;
import dev.nightjar.internal.loop.LoopExecutor;
import dev.nightjar.internal.session.BrokerLoop;
import dev.nightjar.mqtt.io.MemoryBudget;
import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFactory;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.ChannelPipeline;
import io.netty.channel.DefaultSelectStrategyFactory;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.ServerChannel;
import io.netty.channel.WriteBufferWaterMark;
import io.netty.channel.epoll.Epoll;
import io.netty.channel.epoll.EpollChannelOption;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.channel.epoll.EpollServerSocketChannel;
import io.netty.channel.epoll.EpollSocketChannel;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.SocketProtocolFamily;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.channel.socket.nio.NioSocketChannel;
import io.netty.handler.codec.haproxy.HAProxyMessageDecoder;
import io.netty.util.NetUtil;
import io.netty.util.concurrent.EventExecutor;
import java.net.Inet4Address;
import java.net.InetSocketAddress;
import java.nio.channels.spi.SelectorProvider;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executor;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/** The Netty event loops of one broker: native epoll where it is present, NIO elsewhere. */
public final class Transport implements AutoCloseable {
    private static final long LINGER_AT_CLOSE_MILLIS = 1000;
    /** Keeps little unsent in the kernel, so that a slow client's progress shows in small steps. */
    private static final long UNSENT_BYTES = 256 << 10;

    /** A socket that is answered soon after it was read is still in the processor's cache. */
    private static final int SOCKETS_PER_TURN = 256;

    private static final int SMALLEST_READ_BYTES = 32 << 10;
    private static final int LARGEST_READ_BYTES = 640 << 10;
    private static final int CLIENT_READ_BYTES = 256 << 10;
    /** A WebSocket frame may hold many packets. */
    private static final long SMALLEST_FRAME_LIMIT = 17 << 20;

    private final boolean epoll = Epoll.isAvailable();
    private final Executor handshakes;
    private final int frameLimit;
    private final EventLoopGroup group;
    private final List<EventExecutor> executors = new ArrayList<>();
    private final Map<EventExecutor, ReadBuffers> reads = new HashMap<>();
    private final Map<EventExecutor, Acceptor> acceptors = new HashMap<>();
    private final List<Channel> listeners = new ArrayList<>();

    /** TLS handshakes are computed on the given executor, so that a storm of them does not delay connected clients. */
    public Transport(int threadCount, ThreadFactory threads, Executor handshakes, long packetLimit) {
        this.handshakes = handshakes;
        frameLimit = (int) Math.max(packetLimit, SMALLEST_FRAME_LIMIT);
        group = new MultiThreadIoEventLoopGroup(
                threadCount,
                threads,
                epoll
                        ? EpollIoHandler.newFactory(SOCKETS_PER_TURN, DefaultSelectStrategyFactory.INSTANCE)
                        : NioIoHandler.newFactory());
        group.forEach(executors::add);
    }

    public ScheduledExecutorService executor(int loopNumber) {
        return executors.get(loopNumber);
    }

    public List<LoopExecutor> loopExecutors() {
        return executors.stream().<LoopExecutor>map(NettyLoop::new).toList();
    }

    private record NettyLoop(EventExecutor executor) implements LoopExecutor {
        @Override
        public void execute(Runnable task) {
            executor.execute(task);
        }

        /** Netty looks at its scheduled tasks only after it has polled the sockets. */
        @Override
        @SuppressWarnings("FutureReturnValueIgnored") // The loop catches what its tasks throw.
        public void executeAfterIo(Runnable task) {
            executor.schedule(task, 0, TimeUnit.NANOSECONDS);
        }
    }

    /** Pairs each executor with the loop that was made on it, and starts their ticks. */
    @SuppressWarnings("FutureReturnValueIgnored") // The ticks end with their executor.
    public void drive(List<Acceptor> loops) {
        for (int i = 0; i < loops.size(); i++) {
            BrokerLoop loop = loops.get(i).loop();
            MemoryBudget memory = loop.buffers().memory();
            int readBytes = Math.clamp(memory.fairShare() / 32, SMALLEST_READ_BYTES, LARGEST_READ_BYTES);
            acceptors.put(executors.get(i), loops.get(i));
            reads.put(executors.get(i), new ReadBuffers(loop.eventLoop(), readBytes, memory::hasMuchInput));
            executors
                    .get(i)
                    .scheduleWithFixedDelay(
                            loop::tick, EventLoop.TICK_MILLIS, EventLoop.TICK_MILLIS, TimeUnit.MILLISECONDS);
        }
    }

    /** Accepts connections, and returns the address with the port that it got. */
    public InetSocketAddress listen(ListenerConfig listener) {
        InetSocketAddress address = listener.address();
        var family =
                address.getAddress() instanceof Inet4Address ? SocketProtocolFamily.INET : SocketProtocolFamily.INET6;
        ChannelFactory<ServerChannel> sockets = () -> epoll
                ? new EpollServerSocketChannel(family)
                : new NioServerSocketChannel(SelectorProvider.provider(), family);
        var bootstrap = new ServerBootstrap()
                .group(group)
                .channelFactory(sockets)
                .handler(new Descriptors.Guard())
                .childHandler(new ChannelInitializer<>() {
                    @Override
                    protected void initChannel(Channel channel) {
                        accept(channel, listener);
                    }
                });
        setOptions(bootstrap::childOption);
        ChannelFuture bound = bootstrap.bind(address).awaitUninterruptibly();
        if (!bound.isSuccess()) {
            String cause = String.valueOf(bound.cause().getMessage()).replaceFirst(".*: ", "");
            throw new NightjarException(
                    "cannot listen on " + NetUtil.toSocketAddressString(address) + ": " + cause, bound.cause());
        }

        listeners.add(bound.channel());
        return (InetSocketAddress) bound.channel().localAddress();
    }

    private interface Options {
        <T> void set(ChannelOption<T> option, T value);
    }

    private void setOptions(Options options) {
        options.set(ChannelOption.TCP_NODELAY, true);
        // After a failed write, what the other side sent before it closed must still be read.
        options.set(ChannelOption.AUTO_CLOSE, false);
        options.set(ChannelOption.WRITE_BUFFER_WATER_MARK, new WriteBufferWaterMark(2048, 4096));
        if (epoll) {
            options.set(EpollChannelOption.TCP_NOTSENT_LOWAT, UNSENT_BYTES);
        }
    }

    /** Returns a way to reach an address from one of the loops. Host names are looked up on the given executor. */
    public Dialer dial(int loopNumber, RemoteAddress remote, Executor lookups) {
        EventExecutor executor = executors.get(loopNumber);
        ChannelFactory<Channel> sockets = () -> epoll ? new EpollSocketChannel() : new NioSocketChannel();
        var bootstrap = new Bootstrap()
                .group((EventLoopGroup) executor)
                .channelFactory(sockets)
                .disableResolver();
        setOptions(bootstrap::option);
        return new SocketDialer(
                bootstrap,
                remote,
                reads.computeIfAbsent(
                        executor, withoutBroker -> new ReadBuffers(withoutBroker, CLIENT_READ_BYTES, () -> false)),
                lookups,
                frameLimit);
    }

    private void accept(Channel channel, ListenerConfig listener) {
        ReadBuffers loopBuffers = requireNonNull(reads.get(channel.eventLoop()));
        boolean layered = listener.tls() != null || listener.origins() != null;
        boolean proxied = listener.proxies().stream()
                .anyMatch(range -> range.matches((InetSocketAddress) channel.remoteAddress()));
        var link = new SocketLink(
                channel,
                loopBuffers,
                layered,
                proxied,
                opened -> requireNonNull(acceptors.get(channel.eventLoop())).accept(opened, listener.access()));
        ChannelPipeline pipeline = channel.pipeline();

        if (proxied) {
            pipeline.addLast(new HAProxyMessageDecoder());
        }
        if (listener.tls() != null) {
            var limit = new TlsHandshakeLimit();
            pipeline.addLast(limit, new TlsContextSelector(listener.tls(), handshakes), limit.afterHandshake());
        }
        if (listener.origins() != null) {
            WebSocketUpgrade.addTo(pipeline, link, listener.origins(), frameLimit);
        }
        loopBuffers.applyTo(channel, proxied || layered);
        pipeline.addLast("mqtt", link);
    }

    public boolean isOwnThread() {
        return executors.stream().anyMatch(EventExecutor::inEventLoop);
    }

    public void stopListening() {
        listeners.forEach(listener -> listener.close().awaitUninterruptibly());
    }

    /** Gives clients a moment to read their last packets, then closes every socket and ends the threads. */
    @Override
    public void close() {
        long deadline = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(LINGER_AT_CLOSE_MILLIS);
        while (reads.values().stream().anyMatch(ReadBuffers::hasUnsentOutput) && System.nanoTime() - deadline < 0) {
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(1));
        }
        group.shutdownGracefully(0, LINGER_AT_CLOSE_MILLIS, TimeUnit.MILLISECONDS)
                .awaitUninterruptibly();
        reads.values().forEach(ReadBuffers::release);
    }
}
