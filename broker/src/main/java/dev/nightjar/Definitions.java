package dev.nightjar;

import dev.nightjar.admin.Definition;
import dev.nightjar.api.RefusedException;
import dev.nightjar.internal.hooks.Hooks;
import dev.nightjar.internal.origin.SessionKind;
import dev.nightjar.internal.registry.RegistryChange;
import dev.nightjar.internal.registry.SessionDefinition;
import dev.nightjar.internal.registry.Table;
import dev.nightjar.internal.session.Engine;
import io.netty.handler.ssl.SslContext;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The bridges and feeds of a running broker. Those that are made here are stored, and run again after a restart. Those of the
 * builder can be changed only by {@link Nightjar#reconfigure}. A change keeps the queue, and holds on all nodes when its call returns.
 * A definition that is not valid throws {@link IllegalArgumentException}.
 */
public final class Definitions {

    private static final Logger LOG = LoggerFactory.getLogger(Definitions.class);
    private static final int MOST_STORED = 1000;
    private static final int LARGEST_BYTES = 1 << 20;

    private final Engine engine;
    private final RegistryClient registry;
    private final RunningBridges running;
    private final @Nullable Function<String, SslContext> storedTls;
    private final Executor updater;
    private final List<Runnable> feedListeners = new CopyOnWriteArrayList<>();
    private final Object reconfiguring = new Object();
    private volatile ConfiguredDefinitions configured;

    /** The updater must have one thread. */
    Definitions(
            Engine engine,
            RunningBridges running,
            ConfiguredDefinitions configured,
            @Nullable Function<String, SslContext> storedTls,
            Executor updater) {
        this.engine = engine;
        this.running = running;
        this.configured = configured;
        this.storedTls = storedTls;
        this.updater = updater;
        registry = new RegistryClient(engine);
    }

    void start() {
        engine.registry().setDefinitionListener(this::updateLater);
        update();
    }

    private CompletableFuture<Void> updateLater() {
        return CompletableFuture.runAsync(() -> Hooks.call("Starting or stopping a bridge", this::update), updater);
    }

    private synchronized void update() {
        running.update(all(SessionKind.BRIDGE), this::tlsOf);
        feedListeners.forEach(listener -> Hooks.call("A listener for feeds", listener));
    }

    private SslContext tlsOf(BridgeDefinition bridge) {
        SslContext own = configured.tls().get(bridge.config().sessionId());
        return own != null ? own : requireStoredTls().apply(bridge.description());
    }

    private Function<String, SslContext> requireStoredTls() {
        if (storedTls == null) {
            throw new IllegalArgumentException("a TLS context cannot be stored, so the builder needs storedBridgeTls");
        }
        return storedTls;
    }

    /** Returns the definitions by name, with the builder's first. */
    private Map<String, SessionDefinition> all(SessionKind kind) {
        var byName = new LinkedHashMap<String, SessionDefinition>();
        Stream.of(configured.definitions(), registry.mirror().definitions())
                .flatMap(definitions -> definitions.entrySet().stream())
                .filter(entry -> entry.getKey().startsWith(kind.clientId("")))
                .forEach(entry -> byName.putIfAbsent(kind.nameIn(entry.getKey()), entry.getValue()));
        return byName;
    }

    private List<Definition> describe(SessionKind kind) {
        return all(kind).entrySet().stream()
                .map(entry -> new Definition(
                        entry.getKey(),
                        entry.getValue().description(),
                        !configured.definitions().containsKey(kind.clientId(entry.getKey()))))
                .toList();
    }

    /** Lists the bridges. */
    public List<Definition> bridges() {
        return describe(SessionKind.BRIDGE);
    }

    /** Lists the feeds. */
    public List<Definition> feeds() {
        return describe(SessionKind.FEED);
    }

    /** Has a task run, on a thread where it may block, whenever the feeds may have changed. A change waits for it. */
    public void onFeedsChanged(Runnable listener) {
        feedListeners.add(listener);
    }

    /** Adds a bridge, unless its name is taken. */
    public boolean add(Bridge bridge) {
        return store(bridge, RegistryChange.Condition.ABSENT);
    }

    /** Replaces the stored bridge with the same name, if there is one. */
    public boolean replace(Bridge bridge) {
        return store(bridge, RegistryChange.Condition.PRESENT);
    }

    /** Adds a feed, unless its name is taken. */
    public boolean add(FeedDefinition feed) {
        return store(SessionKind.FEED.clientId(feed.name()), feed.toStored(), RegistryChange.Condition.ABSENT);
    }

    /** Replaces the stored feed with the same name, if there is one. */
    public boolean replace(FeedDefinition feed) {
        return store(SessionKind.FEED.clientId(feed.name()), feed.toStored(), RegistryChange.Condition.PRESENT);
    }

    private boolean store(Bridge bridge, RegistryChange.Condition condition) {
        BridgeDefinition definition = bridge.toDefinition();
        if (definition.hasOwnTls()) {
            var _ = requireStoredTls();
        }
        return store(definition.config().sessionId(), definition.toStored(), condition);
    }

    private boolean store(String sessionId, SessionDefinition definition, RegistryChange.Condition condition) {
        byte[] bytes = definition.toBytes();
        if (bytes.length > LARGEST_BYTES
                || (condition == RegistryChange.Condition.ABSENT && registry.size(Table.DEFINITIONS) >= MOST_STORED)) {
            throw new IllegalArgumentException(
                    "at most %,d bridges and feeds can be stored, of at most 1 MiB each".formatted(MOST_STORED));
        }
        return !configured.definitions().containsKey(sessionId)
                && !engine.log().isConfiguredOnAnyNode(sessionId)
                && registry.change(
                        RegistryChange.put(Table.DEFINITIONS, sessionId, bytes).onlyIf(condition));
    }

    /** Deletes a stored bridge with its queue and its dead letters, and tells whether there was one. */
    public boolean deleteBridge(String name) {
        String id = SessionKind.BRIDGE.clientId(name);
        boolean existed = registry.remove(Table.DEFINITIONS, id);
        if (existed) {
            new DeadLetters(engine, id, DeadLetters.TOPIC_PREFIX + id, () -> {}).delete(null);
        }
        return existed;
    }

    /** Deletes a stored feed with its queue, and tells whether there was one. Only its reader knows where its dead letters are. */
    public boolean deleteFeed(String name) {
        return registry.remove(Table.DEFINITIONS, SessionKind.FEED.clientId(name));
    }

    void reconfigure(ConfiguredDefinitions wanted) {
        synchronized (reconfiguring) {
            boolean changesSessions = !wanted.toCommand().equals(configured.toCommand());
            if (changesSessions) {
                registry.requireFormat();
                engine.log().configure(wanted.toCommand());
            }
            configured = wanted;
            try {
                if (changesSessions) {
                    // An empty change follows the command through the log, and every node confirms it.
                    registry.change(List.of());
                }
            } catch (RefusedException e) {
                LOG.warn(
                        "The new bridges and feeds may get their queues only once this node can commit: {}",
                        e.getMessage());
            }
            Inspector.await(updateLater());
        }
    }
}
