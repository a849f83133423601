package dev.nightjar.internal.inprocess;

import dev.nightjar.api.Feed;
import dev.nightjar.api.Message;
import dev.nightjar.api.Probe;
import dev.nightjar.api.RefusedException;
import dev.nightjar.api.Subscriber;
import dev.nightjar.internal.session.BrokerLoop;
import dev.nightjar.internal.session.Engine;
import dev.nightjar.mqtt.TopicFilter;
import dev.nightjar.mqtt.codec.Subscription;
import dev.nightjar.mqtt.topic.Levels;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;

/** Makes the embedding application's senders, subscribers, probes and feeds, and spreads them over the event loops. */
public final class InProcessClients {
    private final Engine engine;
    private final List<BrokerLoop> loops;
    private final Executor handlers;
    private final ScheduledExecutorService timers;

    private final AtomicInteger nextLoop = new AtomicInteger();

    /** What ends each open sender and feed. */
    private final Map<Object, Runnable> closers = new ConcurrentHashMap<>();

    public InProcessClients(Engine engine, Executor handlers, ScheduledExecutorService timers) {
        this.engine = engine;
        loops = engine.loops();
        this.handlers = handlers;
        this.timers = timers;
    }

    /** A shared sender is never paused for slow subscribers. The results of the calls that they read wait instead. */
    public InProcessSender sender(String name, boolean shared, Executor batching, Executor callbacks) {
        return sender(new InProcessPublisher.Options(name, shared, batching, callbacks), message -> {});
    }

    private InProcessSender sender(InProcessPublisher.Options options, Consumer<Delivery> onMessage) {
        var sender =
                new InProcessSender(this::nextLoop, options, timers, engine.settings(), onMessage, closers::remove);
        closers.put(sender, sender::failRequests);
        return sender;
    }

    public Probe probe(String name, Executor callbacks) {
        return new InProcessProbe(
                onMessage -> sender(new InProcessPublisher.Options(name, false, Runnable::run, callbacks), onMessage),
                callbacks);
    }

    public Feed feed(String name) {
        var feed = new InProcessFeed(engine, nextLoop(), handlers, name, closers::remove);
        closers.put(feed, feed::close);
        return feed;
    }

    /** Subscribes, and returns once the subscription is in effect. */
    public Subscriber subscribe(String filter, Consumer<Message> handler) {
        // The session refuses a filter with too many levels, as it would a client's.
        if (Levels.withinLimit(Subscription.topicFilter(filter))) {
            TopicFilter.of(filter);
        }
        try {
            var subscriber = new InProcessSubscriber(nextLoop(), handlers, filter, handler);
            subscriber.start().join();
            return subscriber;
        } catch (CompletionException e) {
            throw e.getCause() instanceof RefusedException refused ? refused : e;
        }
    }

    /** Wakes everyone who waits for a reply or for an entry of a feed. */
    public void close() {
        closers.values().forEach(Runnable::run);
    }

    private BrokerLoop nextLoop() {
        return loops.get(Math.floorMod(nextLoop.getAndIncrement(), loops.size()));
    }
}
