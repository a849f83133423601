package dev.nightjar;

import dev.nightjar.api.Authenticator;
import dev.nightjar.api.Authorizer;
import dev.nightjar.api.Client;
import dev.nightjar.api.Events;
import dev.nightjar.api.Limit;
import dev.nightjar.api.Message;
import dev.nightjar.api.NightjarException;
import dev.nightjar.log.Clock;
import dev.nightjar.session.Access;
import dev.nightjar.session.Settings;
import dev.nightjar.store.MemoryStore;
import dev.nightjar.store.Store;
import dev.nightjar.topic.SubscriptionIndex;
import dev.nightjar.wire.Text;
import java.net.InetSocketAddress;
import java.util.EnumMap;
import java.util.Map;
import java.util.concurrent.Executor;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** Configures a broker. With no settings it listens on 127.0.0.1:1883, where anyone may connect. */
public final class NightjarBuilder {
    private final Map<Limit, Long> limits = new EnumMap<>(Limit.class);
    private String host = "127.0.0.1";
    private int port = 1883;
    private int threadCount = Math.min(Runtime.getRuntime().availableProcessors(), SubscriptionIndex.LANES);
    private boolean allowAnonymous;
    private @Nullable Authenticator authenticator;
    private @Nullable Authorizer authorizer;
    private @Nullable Events events;
    private @Nullable BiConsumer<Client, Message> onPublish;

    NightjarBuilder() {}

    /** Sets the TCP port. With 0 the system picks a free one, which {@link Nightjar#port()} then tells. */
    public NightjarBuilder port(int port) {
        if (port < 0 || port > 0xFFFF) {
            throw new IllegalArgumentException("the port must be from 0 to 65535, not " + port);
        }
        this.port = port;
        return this;
    }

    /** Sets the address to listen on. Any but loopback needs an authenticator or {@link #allowAnonymous()}. */
    public NightjarBuilder bind(String host) {
        this.host = host;
        return this;
    }

    /** Lets anyone who can reach a non-loopback address connect without authentication. */
    public NightjarBuilder allowAnonymous() {
        allowAnonymous = true;
        return this;
    }

    /** Keeps sessions and retained messages in memory only, so that they end with the broker. */
    public NightjarBuilder inMemory() {
        return this;
    }

    /** Sets the number of event loops. The default is one for each processor. */
    public NightjarBuilder threads(int count) {
        if (count < 1 || count > SubscriptionIndex.LANES) {
            throw new IllegalArgumentException(
                    "threads must be from 1 to " + SubscriptionIndex.LANES + ", not " + count);
        }
        threadCount = count;
        return this;
    }

    public NightjarBuilder limit(Limit limit, long value) {
        limits.put(limit, limit.check(value));
        return this;
    }

    public NightjarBuilder authenticator(Authenticator authenticator) {
        this.authenticator = authenticator;
        return this;
    }

    public NightjarBuilder authorizer(Authorizer authorizer) {
        this.authorizer = authorizer;
        return this;
    }

    public NightjarBuilder events(Events events) {
        this.events = events;
        return this;
    }

    /** Hears each authorised PUBLISH as it arrives, under the same rules as {@link Events}. */
    public NightjarBuilder onPublish(BiConsumer<Client, Message> listener) {
        onPublish = listener;
        return this;
    }

    /**
     * Starts a broker that is accepting connections when this returns.
     *
     * @throws NightjarException if the address or the store cannot be used
     */
    public Nightjar start() {
        return new Nightjar(this);
    }

    Settings settings(Executor workers) {
        return new Settings(
                new EnumMap<>(limits), Runtime.getRuntime().maxMemory(), Clock.SYSTEM, workers, events, onPublish);
    }

    InetSocketAddress address() {
        var address = new InetSocketAddress(host, port);
        if (address.isUnresolved()) {
            throw new NightjarException("cannot listen on " + Text.quote(host) + ": there is no such host");
        }
        if (!address.getAddress().isLoopbackAddress() && authenticator == null && !allowAnonymous) {
            throw new NightjarException(
                    "refusing to listen on " + host
                            + " without authentication, since anyone who reaches it could connect; configure authentication or allow anonymous clients (--allow-anonymous)");
        }
        return address;
    }

    Store openStore(Settings settings) {
        return new MemoryStore(settings.memoryStoreBytes());
    }

    Access access() {
        return new Access(authenticator, authorizer, false);
    }

    int threadCount() {
        return threadCount;
    }
}
