package dev.nightjar;

import static java.util.Objects.requireNonNull;

import dev.nightjar.api.Sender;
import dev.nightjar.internal.bridge.BridgeConnector;
import dev.nightjar.internal.bridge.Dialer;
import dev.nightjar.internal.network.RemoteAddress;
import dev.nightjar.internal.registry.SessionDefinition;
import dev.nightjar.internal.session.Engine;
import dev.nightjar.mqtt.codec.Bytes;
import dev.nightjar.mqtt.io.Link;
import dev.nightjar.mqtt.io.LinkListener;
import dev.nightjar.util.Text;
import io.netty.handler.ssl.SslContext;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadFactory;
import java.util.function.Consumer;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Starts and stops bridges so that they match their definitions. One thread at a time changes it, and any may read it. */
final class RunningBridges {
    private static final Logger LOG = LoggerFactory.getLogger(RunningBridges.class);

    /** The definition is empty if the bridge could not be set up, so that the next update tries again. */
    record Running(byte[] definition, boolean paused, BridgeConnector connector, BridgeRetries retries) {}

    /** Opens connections to a remote broker from the event loop with a number. */
    interface Dialers {
        Dialer dial(int loopNumber, RemoteAddress remote);
    }

    private record BrokenDialer(String target, String problem) implements Dialer {
        @Override
        public void open(Function<Link, LinkListener> opened, Consumer<String> failed) {
            failed.accept(problem);
        }
    }

    private final Engine engine;
    private final Dialers dialers;
    private final Sender sender;
    private final ThreadFactory threads;
    private final Map<String, Running> byName = new LinkedHashMap<>();
    private volatile List<Running> all = List.of();
    private int started;
    private boolean closed;

    RunningBridges(Engine engine, Dialers dialers, Sender sender, ThreadFactory threads) {
        this.engine = engine;
        this.dialers = dialers;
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
        byte[] bytes = stored.toBytes();
        List<Dialer> remotes;
        try {
            remotes = definition.remotes(definition.hasOwnTls() ? ownTls.apply(definition) : null).stream()
                    .map(remote -> dialers.dial(loopNumber, remote))
                    .toList();
        } catch (RuntimeException e) {
            LOG.error("The bridge {} cannot be set up on this node: {}", Text.quote(name), e.getMessage());
            remotes = List.of(new BrokenDialer("its address", "it cannot be set up: " + e.getMessage()));
            bytes = Bytes.NONE;
        }
        var connector = new BridgeConnector(
                engine,
                engine.loops().get(loopNumber),
                definition.config(),
                remotes,
                message -> sender.publish(List.of(message)));
        var running = new Running(bytes, definition.paused(), connector, new BridgeRetries(connector, engine, threads));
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
