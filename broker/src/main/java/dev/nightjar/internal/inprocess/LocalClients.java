package dev.nightjar.internal.inprocess;

import dev.nightjar.api.Feed;
import dev.nightjar.api.Message;
import dev.nightjar.api.Probe;
import dev.nightjar.api.RefusedException;
import dev.nightjar.api.Subscriber;
import dev.nightjar.internal.session.Loop;
import dev.nightjar.mqtt.TopicFilter;
import dev.nightjar.mqtt.codec.MessageView;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;

/** The embedding program's way to publish and subscribe. */
public final class LocalClients {
    private final List<Loop> loops;
    private final Executor handlers;
    private final ScheduledExecutorService timers;
    private final long packetLimit;
    private final AtomicInteger nextLoop = new AtomicInteger();

    /** What ends each open sender and feed. */
    private final Map<Object, Runnable> closers = new ConcurrentHashMap<>();

    public LocalClients(List<Loop> loops, Executor handlers, ScheduledExecutorService timers, long packetLimit) {
        this.loops = loops;
        this.handlers = handlers;
        this.timers = timers;
        this.packetLimit = packetLimit;
    }

    /** A shared sender is never paused for slow subscribers. The results of the calls that they read wait instead. */
    public LocalSender sender(String name, boolean shared, Executor gathering, Executor callbacks) {
        return sender(new LocalPublisher.Plan(name, shared, gathering, callbacks), message -> {});
    }

    private LocalSender sender(LocalPublisher.Plan plan, Consumer<MessageView> onMessage) {
        var sender = new LocalSender(this::nextLoop, plan, timers, packetLimit, onMessage, closers::remove);
        closers.put(sender, sender::failRequests);
        return sender;
    }

    public Probe probe(String name, Executor callbacks) {
        return new LocalProbe(
                onMessage -> sender(new LocalPublisher.Plan(name, false, Runnable::run, callbacks), onMessage));
    }

    public Feed feed(String name) {
        var feed = new LocalFeed(nextLoop(), handlers, name, closers::remove);
        closers.put(feed, feed::close);
        return feed;
    }

    /** Subscribes, and returns once the subscription is in effect. */
    public Subscriber subscribe(String filter, Consumer<Message> handler) {
        try {
            var subscriber = new LocalSubscriber(
                    nextLoop(), handlers, TopicFilter.of(filter).toString(), handler);
            subscriber.start().join();
            return subscriber;
        } catch (CompletionException e) {
            throw e.getCause() instanceof RefusedException refused ? refused : e;
        }
    }

    /** Lets go of everyone who waits for a reply or an entry. */
    public void close() {
        closers.values().forEach(Runnable::run);
    }

    private Loop nextLoop() {
        return loops.get(Math.floorMod(nextLoop.getAndIncrement(), loops.size()));
    }
}
