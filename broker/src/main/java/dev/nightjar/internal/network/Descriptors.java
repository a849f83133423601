package dev.nightjar.internal.network;

import dev.nightjar.util.LogThrottle;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.epoll.Epoll;
import io.netty.channel.unix.FileDescriptor;
import io.netty.channel.unix.UnixChannel;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps the last file descriptors from clients, since the store fails when it cannot open its next file. Linux hands out the
 * lowest free number, so one probe tells how many are in use. Elsewhere nothing is kept.
 */
public final class Descriptors {
    private static final Logger LOG = LoggerFactory.getLogger(Descriptors.class);
    private static final long FOR_CLIENTS = Epoll.isAvailable() ? allButReserve() : Long.MAX_VALUE;
    private static final LogThrottle WARNINGS = new LogThrottle(TimeUnit.MINUTES.toMillis(1));

    private Descriptors() {}

    private static long allButReserve() {
        try {
            var limit =
                    Pattern.compile("Max open files +(\\d+)").matcher(Files.readString(Path.of("/proc/self/limits")));
            long most = limit.find() ? Long.parseLong(limit.group(1)) : Long.MAX_VALUE;
            return most - Math.min(512, most / 16);
        } catch (IOException e) {
            return Long.MAX_VALUE;
        }
    }

    /** Tells whether a new connection must be closed, and says so in the log once a minute. */
    public static boolean areScarce() {
        boolean scarce = FOR_CLIENTS != Long.MAX_VALUE && lowestFree() >= FOR_CLIENTS;
        if (scarce && WARNINGS.allowsNow()) {
            LOG.warn("New connections are closed, because {} files are open; raise ulimit -n", FOR_CLIENTS);
        }
        return scarce;
    }

    private static long lowestFree() {
        try {
            FileDescriptor[] probe = FileDescriptor.pipe();
            probe[0].close();
            probe[1].close();
            return probe[0].intValue();
        } catch (IOException noneLeft) {
            return Long.MAX_VALUE;
        }
    }

    /** Goes before a listener's acceptor, so that a burst cannot take the reserve while it waits for other threads. */
    static final class Guard extends ChannelInboundHandlerAdapter {
        @Override
        public void channelRead(ChannelHandlerContext context, Object accepted) {
            if (accepted instanceof UnixChannel socket && socket.fd().intValue() >= FOR_CLIENTS && areScarce()) {
                socket.unsafe().closeForcibly();
            } else {
                context.fireChannelRead(accepted);
            }
        }
    }
}
