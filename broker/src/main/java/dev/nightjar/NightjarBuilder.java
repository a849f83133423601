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
import dev.nightjar.session.Loop;
import dev.nightjar.session.Settings;
import dev.nightjar.store.MemoryStore;
import dev.nightjar.store.Store;
import dev.nightjar.store.StoreProvider;
import dev.nightjar.wire.Text;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.EnumMap;
import java.util.Map;
import java.util.ServiceLoader;
import java.util.concurrent.Executor;
import java.util.concurrent.ThreadFactory;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** Configures a broker. With no settings it listens on 127.0.0.1:1883, where anyone may connect, and stores its
 * state in {@code ./nightjar-data}. */
public final class NightjarBuilder {
    public static final Path DEFAULT_DATA_DIRECTORY = Path.of("nightjar-data");

    private final Map<Limit, Long> limits = new EnumMap<>(Limit.class);
    private String host = "127.0.0.1";
    private int port = 1883;
    private int threadCount = Math.min(Runtime.getRuntime().availableProcessors(), Loop.MOST_LOOPS);
    private @Nullable Path dataDirectory = DEFAULT_DATA_DIRECTORY;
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
        dataDirectory = null;
        return this;
    }

    /** Sets the folder for the stored state, which needs {@code nightjar-storage} on the class path. */
    public NightjarBuilder dataDirectory(Path folder) {
        dataDirectory = folder;
        return this;
    }

    /** Sets the number of event loops. The default is one for each processor. */
    public NightjarBuilder threads(int count) {
        if (count < 1 || count > Loop.MOST_LOOPS) {
            throw new IllegalArgumentException("threads must be from 1 to " + Loop.MOST_LOOPS + ", not " + count);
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

    Store openStore(Settings settings, ThreadFactory threads) {
        if (dataDirectory == null) {
            return new MemoryStore(settings.memoryStoreBytes());
        }
        return ServiceLoader.load(StoreProvider.class, StoreProvider.class.getClassLoader())
                .findFirst()
                .orElseThrow(
                        () -> new NightjarException(
                                "storing state needs dev.nightjar:nightjar-storage on the class path; add it, or call inMemory()"))
                .open(dataDirectory, settings.limit(Limit.STORE_BYTES), threads);
    }

    Access access() {
        return new Access(authenticator, authorizer, false);
    }

    int threadCount() {
        return threadCount;
    }
}
