package dev.nightjar.internal.inprocess;

import dev.nightjar.api.ReasonCode;
import dev.nightjar.internal.session.Loop;
import dev.nightjar.mqtt.codec.Bytes;
import dev.nightjar.mqtt.codec.FixedHeader;
import dev.nightjar.mqtt.codec.MessageView;
import dev.nightjar.mqtt.codec.PacketIds;
import dev.nightjar.mqtt.codec.PacketType;
import dev.nightjar.mqtt.codec.PublishDecoder;
import dev.nightjar.mqtt.codec.Reader;
import dev.nightjar.mqtt.codec.Subscription;
import dev.nightjar.mqtt.codec.Unsubscribe;
import dev.nightjar.mqtt.codec.Version;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.function.Consumer;

/** Publishes the embedding program's messages in order, over one in-process connection. It hears the broker on its loop. */
final class LocalPublisher implements LocalLink.Receiver {
    /** A PUBLISH whose packet id, if it needs one, is still to be filled in. */
    record Packet(byte[] bytes, int qos, int packetIdAt) {
        byte[] topic() {
            int lengthAt = FixedHeader.headerSize(FixedHeader.measure(bytes, 0, bytes.length));
            return Arrays.copyOfRange(bytes, lengthAt + 2, lengthAt + 2 + Bytes.getU16(bytes, lengthAt));
        }
    }

    /**
     * How a sender's connections are made.
     *
     * @param gathering wakes the loop, so that what is sent until it runs goes together
     */
    record Plan(String name, boolean shared, Executor gathering, Executor callbacks) {}

    /** The messages of one call. */
    private static final class Batch {
        final CompletableFuture<List<ReasonCode>> result = new CompletableFuture<>();
        final ReasonCode[] receipts;
        final List<byte[]> topics = new ArrayList<>();
        int answered;

        Batch(int size) {
            receipts = new ReasonCode[size];
        }
    }

    /** So many of a call's topics decide whether it waits for their subscribers. */
    private static final int SAMPLED_TOPICS = 16;

    private final LocalLink link;
    private final Executor callbacks;
    private final Consumer<MessageView> onMessage;
    private final PublishDecoder decoder = PublishDecoder.forClient();

    /** Receipts come in the order of the messages. */
    private final ConcurrentLinkedQueue<Batch> open = new ConcurrentLinkedQueue<>();

    private final List<Batch> answered = new ArrayList<>();
    private final Set<Runnable> waitingForSubscribers = ConcurrentHashMap.newKeySet();
    private int lastPacketId;

    LocalPublisher(Loop loop, Plan plan, Consumer<MessageView> onMessage) {
        callbacks = plan.callbacks;
        this.onMessage = onMessage;
        link = new LocalLink(loop, plan.shared, plan.gathering, loop::post, this);
        link.connect(plan.name);
    }

    boolean isClosed() {
        return link.isClosed();
    }

    void awaitRoom() throws InterruptedException {
        link.awaitRoom();
    }

    void throwIfClosed() {
        if (link.isClosed()) {
            throw link.failure();
        }
    }

    /** Takes effect before whatever is published next. */
    synchronized CompletableFuture<Void> subscribe(Subscription subscription) {
        var batch = new Batch(1);
        open.add(batch);
        if (!link.subscribe(subscription)) {
            batch.result.completeExceptionally(link.failure());
        }
        return batch.result.thenRun(() -> {});
    }

    void unsubscribe(String filter) {
        link.send(Unsubscribe.toPacket(1, filter, Version.V5));
    }

    void disconnect() {
        link.disconnect();
    }

    synchronized CompletableFuture<List<ReasonCode>> publish(List<Packet> packets) {
        var batch = new Batch(packets.size());
        for (int i = 0; link.isShared() && i < packets.size(); i += 1 + packets.size() / SAMPLED_TOPICS) {
            batch.topics.add(packets.get(i).topic());
        }
        open.add(batch);
        for (Packet packet : packets) {
            if (packet.qos > 0) {
                lastPacketId = lastPacketId % (PacketIds.COUNT / 2) + 1;
                Bytes.putU16(packet.bytes, packet.packetIdAt, lastPacketId);
            }
            if (!link.send(packet.bytes)) {
                batch.result.completeExceptionally(link.failure());
            } else if (packet.qos == 2) {
                link.acknowledge(PacketType.PUBREL, lastPacketId); // Nothing is ever resent here.
            }
        }
        return batch.result;
    }

    @Override
    public void onPacket(int firstByte, Reader body) {
        int type = firstByte >> 4;
        if (type == PacketType.PUBACK || type == PacketType.PUBREC || type == PacketType.SUBACK) {
            body.skip(2);
            Batch oldest = open.element();
            oldest.receipts[oldest.answered++] = body.hasMore() ? ReasonCode.of(body.u8()) : ReasonCode.SUCCESS;
            if (oldest.answered == oldest.receipts.length) {
                answered.add(open.remove());
            }
        } else if (type == PacketType.PUBREL) {
            link.acknowledge(PacketType.PUBCOMP, body.packetId());
        } else if (type == PacketType.PUBLISH) {
            MessageView message = decoder.read(firstByte, body, Version.V5);
            decoder.accept(0);
            onMessage.accept(message);
            link.acknowledgeDelivery(message.qos(), decoder.packetId());
            message.clear();
        }
    }

    @Override
    public void onCaughtUp() {
        for (Batch batch : answered) {
            List<ReasonCode> receipts = Arrays.asList(batch.receipts);
            // Each on its own, since a callback may wait for the next.
            Runnable complete = () -> callbacks.execute(() -> batch.result.complete(receipts));
            if (link.isShared() && receipts.contains(ReasonCode.SUCCESS)) {
                waitingForSubscribers.add(complete);
                link.afterBackpressure(batch.topics, () -> endWait(complete));
            } else {
                complete.run();
            }
        }
        answered.clear();
    }

    private void endWait(Runnable complete) {
        if (waitingForSubscribers.remove(complete)) {
            complete.run();
        }
    }

    @Override
    public synchronized void onClosed() {
        waitingForSubscribers.forEach(this::endWait);
        open.forEach(batch -> callbacks.execute(() -> batch.result.completeExceptionally(link.failure())));
        open.clear();
    }
}
