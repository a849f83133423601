package dev.nightjar.local;

import dev.nightjar.api.Message;
import dev.nightjar.api.RefusedException;
import dev.nightjar.api.Subscriber;
import dev.nightjar.session.Loop;
import dev.nightjar.topic.Levels;
import dev.nightjar.wire.Frame;
import dev.nightjar.wire.Messages;
import dev.nightjar.wire.Publication;
import dev.nightjar.wire.PublishDecoder;
import dev.nightjar.wire.Reader;
import dev.nightjar.wire.Subscription;
import dev.nightjar.wire.Text;
import dev.nightjar.wire.Version;
import dev.nightjar.wire.Violation;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The embedding program's way to publish and subscribe. */
public final class LocalClients {
    private final List<Loop> loops;
    private final Executor handlers;
    private final Executor callbacks;
    private final long packetLimit;
    private final AtomicInteger nextLoop = new AtomicInteger();
    private @Nullable LocalPublisher publisher;

    public LocalClients(List<Loop> loops, Executor handlers, Executor callbacks, long packetLimit) {
        this.callbacks = callbacks;
        this.loops = loops;
        this.handlers = handlers;
        this.packetLimit = packetLimit;
    }

    /** Publishes a message, first waiting for room if the caller may. */
    public CompletableFuture<Void> publish(Message message, boolean mayWait) {
        byte[] packet = Messages.toPacket(message, 1);
        int packetIdAt = check(packet, message.topic());
        LocalPublisher current = publisher();
        try {
            if (mayWait) {
                current.awaitRoom();
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return CompletableFuture.failedFuture(e);
        }
        return current.publish(packet, message.qos(), packetIdAt);
    }

    /** Fails here what would otherwise end the connection that other callers share. Returns where the packet id lies. */
    private int check(byte[] packet, String topic) {
        if (packet.length > packetLimit) {
            throw new IllegalArgumentException(
                    "the message takes %d bytes, and the limit is %d".formatted(packet.length, packetLimit));
        }
        try {
            var body =
                    new Reader().over(packet, Frame.headerSize(Frame.measure(packet, 0, packet.length)), packet.length);
            Publication message = new PublishDecoder().read(packet[0] & 0xFF, body, Version.V5);
            Text.checkTopic(packet, message.topicAt(), message.topicAt() + message.topicLength(), "the topic name");
            if (!Levels.withinLimit(topic)) {
                throw Levels.tooDeep();
            }
            return message.topicAt() + message.topicLength();
        } catch (Violation e) {
            throw new IllegalArgumentException(e.explanation(), e);
        }
    }

    private synchronized LocalPublisher publisher() {
        if (publisher == null || publisher.isClosed()) {
            publisher = new LocalPublisher(nextLoop(), handlers, callbacks);
        }
        return publisher;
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

    private Loop nextLoop() {
        return loops.get(Math.floorMod(nextLoop.getAndIncrement(), loops.size()));
    }
}
