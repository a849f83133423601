package dev.nightjar;

import dev.nightjar.access.ClientIdBinding;
import dev.nightjar.access.Policy;
import dev.nightjar.admin.Ban;
import dev.nightjar.api.Authenticator;
import dev.nightjar.api.Authorizer;
import dev.nightjar.api.Client;
import dev.nightjar.api.ClusterNode;
import dev.nightjar.api.Events;
import dev.nightjar.api.Feed;
import dev.nightjar.api.Interceptor;
import dev.nightjar.api.Limit;
import dev.nightjar.api.Message;
import dev.nightjar.api.NightjarException;
import dev.nightjar.internal.commitlog.CommitLog;
import dev.nightjar.internal.commitlog.Committer;
import dev.nightjar.internal.commitlog.LocalCommitLog;
import dev.nightjar.internal.connection.Flapping;
import dev.nightjar.internal.network.ListenerConfig;
import dev.nightjar.internal.registry.SessionDefinition;
import dev.nightjar.internal.session.BrokerLoop;
import dev.nightjar.internal.session.Settings;
import dev.nightjar.internal.store.MemoryStore;
import dev.nightjar.internal.store.Store;
import dev.nightjar.internal.store.StoreProvider;
import dev.nightjar.internal.time.Clock;
import dev.nightjar.util.Text;
import io.netty.handler.ssl.SslContext;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.ServiceLoader;
import java.util.concurrent.Executor;
import java.util.concurrent.ThreadFactory;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Configures a broker. With no settings it listens on 127.0.0.1:1883, where anyone may connect, and stores its
 * state in {@code ./nightjar-data}. */
public final class NightjarBuilder {

    /** Where state is stored unless {@link #dataDirectory} or {@link #inMemory} is called. */
    public static final Path DEFAULT_DATA_DIRECTORY = Path.of("nightjar-data");

    private final Map<Limit, Long> limits = new EnumMap<>(Limit.class);
    /** The listener that {@link #port} and {@link #bind} describe, which also holds the hooks for all. */
    private final Listener main = Listener.tcp(1883);

    private final List<Listener> others = new ArrayList<>();
    private final Map<String, SessionDefinition> definitions = new LinkedHashMap<>();
    private final Map<String, SslContext> bridgeTls = new HashMap<>();
    private @Nullable Function<String, SslContext> storedBridgeTls;
    private Function<Consumer<Ban>, @Nullable Flapping> flapping = bans -> null;
    private Duration systemTopicInterval = Duration.ZERO;
    private CommitLog.@Nullable Provider cluster;
    private boolean mainIsWanted;
    private int threadCount = Math.min(Runtime.getRuntime().availableProcessors(), BrokerLoop.MOST_LOOPS);
    private @Nullable Path dataDirectory = DEFAULT_DATA_DIRECTORY;

    private @Nullable Events events;
    private @Nullable Interceptor interceptor;
    private @Nullable BiConsumer<Client, Message> onPublish;

    NightjarBuilder() {}

    /** Sets the TCP port. With 0 the system picks a free one, which {@link Nightjar#port()} then tells. */
    public NightjarBuilder port(int port) {
        main.port(port);
        mainIsWanted = true;
        return this;
    }

    /** Sets the address to listen on. Any but loopback needs an authenticator or {@link #allowAnonymous()}. */
    public NightjarBuilder bind(String host) {
        main.bind(host);
        mainIsWanted = true;
        return this;
    }

    /** Lets anyone who can reach a non-loopback address connect without authentication. */
    public NightjarBuilder allowAnonymous() {
        main.allowAnonymous();
        return this;
    }

    /** Keeps sessions and retained messages in memory only, so that they end with the broker. */
    public NightjarBuilder inMemory() {
        dataDirectory = null;
        return this;
    }

    /** Sets the directory for the stored state, which needs {@code nightjar-storage} on the class path. */
    public NightjarBuilder dataDirectory(Path directory) {
        dataDirectory = directory;
        return this;
    }

    /** Makes the broker a node of a cluster, which {@code dev.nightjar.cluster.Cluster} describes. */
    public NightjarBuilder cluster(ClusterNode node) {
        cluster = node.unwrap(CommitLog.Provider.class);
        return this;
    }

    /** Sets the number of event loops. The default is one for each processor. */
    public NightjarBuilder threads(int count) {
        if (count < 1 || count > BrokerLoop.MOST_LOOPS) {
            throw new IllegalArgumentException("threads must be from 1 to " + BrokerLoop.MOST_LOOPS + ", not " + count);
        }
        threadCount = count;
        return this;
    }

    /** Sets a limit, or throws {@link IllegalArgumentException} if the value is out of its range. */
    public NightjarBuilder limit(Limit limit, long value) {
        limits.put(limit, limit.check(value));
        return this;
    }

    /** Sets who decides which clients may connect, and as whom. It may block. Without one, everyone may connect. */
    public NightjarBuilder authenticator(Authenticator authenticator) {
        main.authenticator(authenticator);
        return this;
    }

    /** Turns on {@linkplain Listener#userDatabase() the user database} for all listeners. */
    public NightjarBuilder userDatabase() {
        main.userDatabase();
        return this;
    }

    /** Ties client ids to identities, on the listeners that do not say otherwise. */
    public NightjarBuilder clientIdBinding(ClientIdBinding binding) {
        main.clientIdBinding(binding);
        return this;
    }

    /** Sets a hook that is asked about each publish, subscription and delivery, after the rules of any policy. It must not block. */
    public NightjarBuilder authorizer(Authorizer authorizer) {
        main.authorizer(authorizer);
        return this;
    }

    /** Sets the hook that gives each client its access rules, which the broker then applies itself. It must not block. */
    public NightjarBuilder policy(Policy policy) {
        main.policy(policy);
        return this;
    }

    /** Adds a listener. The default one then opens only if {@link #port} or {@link #bind} is called too. */
    public NightjarBuilder listener(Listener listener) {
        others.add(listener);
        return this;
    }

    /** Adds a bridge as it is described now, or throws {@link IllegalArgumentException} if that is not valid. */
    public NightjarBuilder bridge(Bridge bridge) {
        BridgeDefinition definition = bridge.toDefinition();
        String id = definition.config().sessionId();
        if (definitions.putIfAbsent(id, definition.toStored()) != null) {
            throw new IllegalArgumentException("there are two bridges named "
                    + Text.quote(definition.config().name()));
        }
        Optional.ofNullable(bridge.tlsContext()).ifPresent(context -> bridgeTls.put(id, context));
        return this;
    }

    /**
     * Sets what makes the TLS context of a {@linkplain Definitions stored bridge} from its description, since a context cannot be
     * stored. It is asked for each connection attempt, and may block. A bridge that relies on the JVM's authorities needs none.
     */
    public NightjarBuilder storedBridgeTls(Function<String, SslContext> contexts) {
        storedBridgeTls = contexts;
        return this;
    }

    @Nullable
    Function<String, SslContext> storedBridgeTls() {
        return storedBridgeTls;
    }

    /**
     * Adds a {@link Feed}, whose queue is stored under its name from the start on.
     *
     * @throws IllegalArgumentException if the name is taken or not valid, or a filter is shared or not valid
     */
    public NightjarBuilder feed(String name, List<String> filters) {
        return feed(new FeedDefinition(name, filters, ""));
    }

    /** Adds a {@link Feed}, or throws {@link IllegalArgumentException} if its name is taken. */
    public NightjarBuilder feed(FeedDefinition feed) {
        if (definitions.putIfAbsent(Admin.feedId(feed.name()), feed.toStored()) != null) {
            throw new IllegalArgumentException(FeedDefinition.NEEDS_NAME);
        }
        return this;
    }

    ConfiguredDefinitions configuredDefinitions() {
        return new ConfiguredDefinitions(new LinkedHashMap<>(definitions), Map.copyOf(bridgeTls));
    }

    /** Bans a client id for a while once its connections to this node have ended so many times within a period. */
    public NightjarBuilder banFlapping(int disconnects, Duration within, Duration banTime) {
        if (disconnects < 2 || !within.isPositive() || !banTime.isPositive()) {
            throw new IllegalArgumentException(
                    "flapping needs at least 2 disconnects, a period and a time for the ban");
        }
        flapping = bans -> new Flapping(disconnects, within, banTime, bans);
        return this;
    }

    /** Publishes the broker's metrics under {@code $SYS/broker/} at this interval. Zero, the default, does not. */
    public NightjarBuilder systemTopicsEvery(Duration interval) {
        systemTopicInterval = interval;
        return this;
    }

    Duration systemTopicInterval() {
        return systemTopicInterval;
    }

    /** Sets the listener for connects, disconnects, subscriptions and discards. It must not block. */
    public NightjarBuilder events(Events events) {
        this.events = events;
        return this;
    }

    /** Sets a listener for each message that is published, after the access rules and the interceptor. It must not block. */
    public NightjarBuilder onPublish(BiConsumer<Client, Message> listener) {
        onPublish = listener;
        return this;
    }

    /** Sets the hook that can change or drop each message before it is published. */
    public NightjarBuilder interceptor(Interceptor interceptor) {
        this.interceptor = interceptor;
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

    /**
     * Checks the settings as {@link #start()} would, without opening a port or the store.
     *
     * @throws NightjarException if a listener would be refused
     */
    public void check() {
        endpoints(ban -> {});
    }

    Settings settings(Executor workers, Executor reviewers) {
        return new Settings(
                new EnumMap<>(limits),
                Runtime.getRuntime().maxMemory(),
                Clock.SYSTEM,
                workers,
                reviewers,
                events,
                onPublish,
                interceptor);
    }

    /** The consumer stores the bans of clients that flap. */
    List<ListenerConfig> endpoints(Consumer<Ban> bans) {
        Flapping detector = flapping.apply(bans);
        List<Listener> all = Stream.concat(
                        mainIsWanted || others.isEmpty() ? Stream.of(main) : Stream.empty(), others.stream())
                .toList();
        return IntStream.range(0, all.size())
                .mapToObj(i -> all.get(i).toConfig(i, main, detector))
                .toList();
    }

    CommitLog openLog(Settings settings, Threads threads, CommitLog.Listener listener) {
        var config = new CommitLog.Config(
                settings.stateLimits(),
                settings.clock(),
                configuredDefinitions().toCommand());
        if (cluster != null) {
            if (dataDirectory == null) {
                throw new NightjarException("a cluster's node needs a data directory, so it cannot be in memory");
            }
            return cluster.open(
                    dataDirectory, settings.limit(Limit.STORE_BYTES), config, threads.named("cluster"), listener);
        }
        Store store = openStore(settings, threads.named("store"));
        try {
            return new LocalCommitLog(new Committer(store, config, listener), threads.named("commit"));
        } catch (RuntimeException e) {
            store.close();
            throw e;
        }
    }

    private Store openStore(Settings settings, ThreadFactory threads) {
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

    int threadCount() {
        return threadCount;
    }

    long valueOf(Limit limit) {
        return limits.getOrDefault(limit, limit.defaultValue());
    }
}
