package dev.nightjar.internal.inprocess;

import static java.util.Objects.requireNonNull;

import dev.nightjar.api.ReasonCode;
import dev.nightjar.internal.loop.EventLoop;
import dev.nightjar.internal.publish.CheckedMessage;
import dev.nightjar.internal.session.BrokerLoop;
import dev.nightjar.internal.session.Session;
import dev.nightjar.mqtt.codec.Ack;
import dev.nightjar.mqtt.codec.MessageView;
import dev.nightjar.mqtt.codec.PacketIds;
import dev.nightjar.mqtt.codec.PacketType;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Publishes the application's messages in order over one connection, and matches the acknowledgements to the calls. */
final class InProcessPublisher implements InProcessConnection.Listener {
    /** So many of a call's topics decide whether its result waits for their subscribers. */
    private static final int SAMPLED_TOPICS = 16;

    private static final int MESSAGE_HEAP_BYTES = 200;

    /**
     * How a sender's connections are made.
     *
     * @param shared whether slow subscribers delay only the results of the calls that they read, instead of pausing the connection
     * @param batching wakes the event loop, so that what is published until it runs goes together
     */
    record Options(String name, boolean shared, Executor batching, Executor callbacks) {}

    /** The messages of one call. */
    private final class Call implements InProcessConnection.Request {
        final CompletableFuture<List<ReasonCode>> result = new CompletableFuture<>();
        final List<byte[]> topics = new ArrayList<>();
        final ReasonCode[] receipts;
        List<CheckedMessage> messages;
        int published;
        int answered;

        Call(List<CheckedMessage> messages) {
            this.messages = messages;
            receipts = new ReasonCode[messages.size()];
        }

        @Override
        public boolean step(Session open) {
            session = open;
            MessageView message = messages.get(published).publishedAt(loop.nowMillis());
            // A QoS 0 message gets a packet id too, so that it has a receipt.
            lastPacketId = lastPacketId % PacketIds.COUNT + 1;
            if (open.publish(message, lastPacketId)) {
                published++;
                if (message.qos() == 2) {
                    open.acknowledge(Ack.of(
                            PacketType.PUBREL, lastPacketId, ReasonCode.SUCCESS)); // Nothing is ever resent here.
                }
            }
            messages = published == receipts.length ? List.of() : messages;
            return messages.isEmpty();
        }
    }

    private final EventLoop loop;
    private final InProcessConnection connection;
    private final Options options;
    private final Consumer<Delivery> onMessage;

    /** Acknowledgements come in the order of the messages. */
    private final ConcurrentLinkedQueue<Call> unanswered = new ConcurrentLinkedQueue<>();

    // Used only on the event loop, which is also this connection's handler executor.
    private final List<Call> answered = new ArrayList<>();
    private final Set<Call> waitingForSubscribers = new LinkedHashSet<>();
    private @Nullable Session session;
    private int lastPacketId;

    InProcessPublisher(BrokerLoop brokerLoop, Options options, Consumer<Delivery> onMessage) {
        this.options = options;
        this.onMessage = onMessage;
        loop = brokerLoop.eventLoop();
        connection = new InProcessConnection(
                brokerLoop,
                InProcessConnection.Options.ofNewSession(options.name, options.shared, options.batching, loop),
                this);
    }

    InProcessConnection connection() {
        return connection;
    }

    synchronized CompletableFuture<List<ReasonCode>> publish(List<CheckedMessage> messages) {
        var call = new Call(messages);
        for (int i = 0; options.shared && i < messages.size(); i += 1 + messages.size() / SAMPLED_TOPICS) {
            call.topics.add(messages.get(i).view().topicBytes());
        }
        long bytes = 0;
        for (CheckedMessage message : messages) {
            bytes += MESSAGE_HEAP_BYTES + message.view().recordSize();
        }
        unanswered.add(call);
        if (!connection.submit(call, bytes)) {
            call.result.completeExceptionally(connection.failure());
        }
        return call.result;
    }

    @Override
    public void onAck(int ack) {
        Call oldest = unanswered.element();
        oldest.receipts[oldest.answered++] = ReasonCode.of(Ack.reasonCode(ack));
        if (oldest.answered == oldest.receipts.length) {
            answered.add(unanswered.remove());
        }
    }

    @Override
    public void onMessage(Delivery delivery) {
        onMessage.accept(delivery);
        connection.acknowledge(delivery);
    }

    @Override
    public void onCaughtUp() {
        for (Call call : answered) {
            if (options.shared && Arrays.asList(call.receipts).contains(ReasonCode.SUCCESS)) {
                waitingForSubscribers.add(call);
                requireNonNull(session).afterSubscribers(call.topics, () -> {
                    if (waitingForSubscribers.remove(call)) {
                        complete(call);
                    }
                });
            } else {
                complete(call);
            }
        }
        answered.clear();
    }

    /** Each result is a task of its own, since a callback may wait for the next result. */
    private void complete(Call call) {
        options.callbacks.execute(() -> call.result.complete(Arrays.asList(call.receipts)));
    }

    @Override
    public synchronized void onClosed() {
        waitingForSubscribers.forEach(this::complete);
        waitingForSubscribers.clear();
        unanswered.forEach(
                call -> options.callbacks.execute(() -> call.result.completeExceptionally(connection.failure())));
        unanswered.clear();
    }
}
