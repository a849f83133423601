package dev.nightjar.local;

import dev.nightjar.api.Feed;
import dev.nightjar.api.Message;
import dev.nightjar.api.Probe;
import dev.nightjar.api.RefusedException;
import dev.nightjar.api.Subscriber;
import dev.nightjar.session.Loop;
import dev.nightjar.wire.Subscription;
import java.util.List;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CopyOnWriteArrayList;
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
    private final List<Runnable> closers = new CopyOnWriteArrayList<>();

    public LocalClients(List<Loop> loops, Executor handlers, ScheduledExecutorService timers, long packetLimit) {
        this.loops = loops;
        this.handlers = handlers;
        this.timers = timers;
        this.packetLimit = packetLimit;
    }

    public LocalSender sender(String name, Executor gathering, Executor callbacks) {
        var sender = new LocalSender(this::nextLoop, name, gathering, callbacks, timers, packetLimit, message -> {});
        closers.add(sender::close);
        return sender;
    }

    public Probe probe(String name, Executor callbacks) {
        return new LocalProbe(onMessage ->
                new LocalSender(this::nextLoop, name, Runnable::run, callbacks, timers, packetLimit, onMessage));
    }

    public Feed feed(String name) {
        var feed = new LocalFeed(nextLoop(), handlers, name);
        closers.add(feed::close);
        return feed;
    }

    /** Subscribes, and returns once the subscription is in effect. */
    public Subscriber subscribe(String filter, Consumer<Message> handler) {
        try {
            var subscriber = new LocalSubscriber(nextLoop(), handlers, Subscription.checked(filter), handler);
            subscriber.start().join();
            return subscriber;
        } catch (CompletionException e) {
            throw e.getCause() instanceof RefusedException refused ? refused : e;
        }
    }

    /** Lets go of everyone who waits for a reply or an entry. */
    public void close() {
        closers.forEach(Runnable::run);
    }

    private Loop nextLoop() {
        return loops.get(Math.floorMod(nextLoop.getAndIncrement(), loops.size()));
    }
}
