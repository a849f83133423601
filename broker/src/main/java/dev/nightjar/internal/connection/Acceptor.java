package dev.nightjar.internal.connection;

import dev.nightjar.api.Limit;
import dev.nightjar.internal.session.BrokerLoop;
import dev.nightjar.internal.session.Engine;
import dev.nightjar.mqtt.codec.Properties;
import dev.nightjar.mqtt.codec.PublishDecoder;
import dev.nightjar.mqtt.codec.Reader;
import dev.nightjar.mqtt.io.Link;
import dev.nightjar.mqtt.io.LinkListener;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;

/** Starts the connections that clients open on one event loop. */
public final class Acceptor {
    private final SocketServices services;
    private final Reader reader = new Reader();

    private Acceptor(SocketServices services) {
        this.services = services;
    }

    /** Returns one for each of an engine's loops. */
    public static List<Acceptor> forLoopsOf(Engine engine) {
        var clientCount = new AtomicLong();
        var lookups = new UserLookups(engine.log());
        return engine.loops().stream()
                .map(loop -> new Acceptor(new SocketServices(
                        loop,
                        new Properties(),
                        new PublishDecoder(false),
                        engine.via(),
                        clientCount,
                        engine::accessVersion,
                        engine.log(),
                        engine.registry().mirror(),
                        lookups,
                        engine.refusedLogins())))
                .toList();
    }

    public BrokerLoop loop() {
        return services.loop();
    }

    /** Starts a connection. Call it on the loop's thread. */
    public LinkListener accept(Link link, ListenerAccess access) {
        BrokerLoop loop = services.loop();
        var channel =
                new PacketChannel(loop, link, reader, (int) loop.settings().limit(Limit.PACKET_BYTES));
        var handshake = new Handshake(services, new ClientSocket(services, channel, access));
        loop.observer().onSocketOpened();
        channel.start(handshake);
        if (!link.isProxied()) {
            channel.onProxyHeader(); // Without a proxy, the client's address is known at once.
        }
        return channel;
    }
}
