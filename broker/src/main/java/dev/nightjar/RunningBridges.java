package dev.nightjar;

import static java.util.Objects.requireNonNull;

import dev.nightjar.api.Sender;
import dev.nightjar.internal.bridge.BridgeConnector;
import dev.nightjar.internal.bridge.Dialer;
import dev.nightjar.internal.network.Transport;
import dev.nightjar.internal.registry.SessionDefinition;
import dev.nightjar.internal.session.BrokerLoop;
import dev.nightjar.internal.session.Engine;
import io.netty.handler.ssl.SslContext;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executor;
import java.util.concurrent.ThreadFactory;
import java.util.function.Function;
import java.util.function.Supplier;

/** Starts and stops bridges so that they match their definitions. One thread at a time changes it, and any may read it. */
final class RunningBridges {

    record Running(byte[] definition, boolean paused, BridgeConnector connector, BridgeRetries retries) {}

    private final Engine engine;
    private final Transport transport;
    private final Executor workers;
    private final Sender sender;
    private final ThreadFactory threads;
    private final Map<String, Running> byName = new LinkedHashMap<>();
    private volatile List<Running> all = List.of();
    private int started;
    private boolean closed;

    RunningBridges(Engine engine, Transport transport, Executor workers, Sender sender, ThreadFactory threads) {
        this.engine = engine;
        this.transport = transport;
        this.workers = workers;
        this.sender = sender;
        this.threads = threads;
    }

    List<Running> all() {
        return all;
    }

    /** Takes all definitions by name, and leaves alone the bridges whose definitions are the same. */
    synchronized void update(Map<String, SessionDefinition> wanted, Function<BridgeDefinition, SslContext> ownTls) {
        if (closed) {
            return;
        }
        for (String name : List.copyOf(byName.keySet())) {
            SessionDefinition definition = wanted.get(name);
            if (definition == null
                    || !Arrays.equals(requireNonNull(byName.get(name)).definition, definition.toBytes())) {
                Running old = requireNonNull(byName.remove(name));
                old.retries.close();
                Inspector.await(old.connector.stop());
            }
        }
        wanted.forEach((name, definition) -> byName.computeIfAbsent(name, _ -> start(name, definition, ownTls)));
        all = wanted.keySet().stream()
                .map(name -> requireNonNull(byName.get(name)))
                .toList();
    }

    private Running start(String name, SessionDefinition stored, Function<BridgeDefinition, SslContext> ownTls) {
        var definition = BridgeDefinition.of(name, stored);
        int loopNumber = started++ % engine.loops().size();
        BrokerLoop loop = engine.loops().get(loopNumber);
        var remotes = new ArrayList<Dialer>();
        for (String address : definition.addresses()) {
            Supplier<Dialer> dialer = () -> transport.dial(
                    loopNumber,
                    definition.remote(address, definition.hasOwnTls() ? ownTls.apply(definition) : null),
                    workers);
            remotes.add(
                    definition.hasOwnTls()
                            ? new OwnTlsDialer(address, dialer, workers, loop.eventLoop())
                            : dialer.get());
        }
        var connector = new BridgeConnector(
                engine, loop, definition.config(), remotes, message -> sender.publish(List.of(message)));
        var running = new Running(
                stored.toBytes(), definition.paused(), connector, new BridgeRetries(connector, engine, threads));
        if (!definition.paused()) {
            connector.start();
        }
        return running;
    }

    /** Ends the threads. The connections end with the event loops. */
    synchronized void close() {
        closed = true;
        byName.values().forEach(running -> running.retries.close());
    }
}
