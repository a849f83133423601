package dev.nightjar.cli.bench;

import dev.nightjar.mqtt.codec.Bytes;
import dev.nightjar.mqtt.codec.ConnAck;
import dev.nightjar.mqtt.codec.MessageView;
import java.util.ArrayDeque;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Subscribes after a run that retained its messages, times their arrival, and then removes them. */
final class RetainedReader extends BenchClient {
    /** Completes with the retained messages received per second, once they have been removed. */
    final CompletableFuture<Long> finished = new CompletableFuture<>();

    private final long expected;
    private final ArrayDeque<String> topics = new ArrayDeque<>();
    private long subscribedAtNanos;
    private long perSecond = -1;
    private long removed;

    RetainedReader(BenchContext context, long expected) {
        super(context, context.name() + "late");
        this.expected = expected;
    }

    @Override
    public void onWelcome(ConnAck connAck) {
        super.onWelcome(connAck);
        subscribedAtNanos = System.nanoTime();
        subscribe(List.of(context.name() + "/#"), 0);
    }

    @Override
    public void onMessage(MessageView message, int ack) {
        if (perSecond < 0 && topics.add(message.topic()) && topics.size() == expected) {
            perSecond = Math.round(expected * 1e9 / (System.nanoTime() - subscribedAtNanos));
            session().unsubscribe(context.name() + "/#");
        }
    }

    @Override
    public void onProgress() {
        while (perSecond >= 0 && !topics.isEmpty() && session().hasRoom(1)) {
            session().publish(MessageView.of(topics.remove(), 1, true, Bytes.NONE, Bytes.NONE));
        }
    }

    @Override
    public void onPublished(int ack) {
        if (++removed == expected) {
            finished.complete(perSecond);
        }
    }
}
