package dev.nightjar.local;

import static java.util.Objects.requireNonNull;

import dev.nightjar.api.ReasonCode;
import dev.nightjar.api.RefusedException;
import dev.nightjar.session.Loop;
import dev.nightjar.wire.Bytes;
import dev.nightjar.wire.PacketIds;
import dev.nightjar.wire.PacketType;
import dev.nightjar.wire.Reader;
import dev.nightjar.wire.Writer;
import java.util.ArrayDeque;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** Publishes the embedding program's messages in order, over one in-process connection. */
final class LocalPublisher implements LocalLink.Receiver {

    private final LocalLink link;
    private final Executor callbacks;
    /** The QoS 1 and 2 publishes that await their acknowledgement, which comes in the same order. */
    private final ArrayDeque<CompletableFuture<Void>> open = new ArrayDeque<>();

    private int lastPacketId;
    private RefusedException failure = new RefusedException(ReasonCode.UNSPECIFIED_ERROR, "the connection ended");
    private volatile boolean closed;

    LocalPublisher(Loop loop, Executor handlers, Executor callbacks) {
        this.callbacks = callbacks;
        link = new LocalLink(loop, handlers, this);
        link.connect();
    }

    boolean isClosed() {
        return closed;
    }

    void awaitRoom() throws InterruptedException {
        link.awaitRoom();
    }

    /** Sends a PUBLISH whose packet id, if it needs one, is still to be filled in. */
    synchronized CompletableFuture<Void> publish(byte[] packet, int qos, int packetIdAt) {
        if (qos > 0) {
            lastPacketId = lastPacketId % PacketIds.COUNT + 1;
            Bytes.putU16(packet, packetIdAt, lastPacketId);
        }
        if (!link.send(packet)) {
            return CompletableFuture.failedFuture(failure);
        }
        if (qos == 0) {
            return CompletableFuture.completedFuture(null);
        }
        if (qos == 2) {
            // Nothing is ever resent here, so the id can be released at once.
            link.send(new Writer().u16(lastPacketId).toPacket(PacketType.firstByte(PacketType.PUBREL)));
        }
        var acknowledged = new CompletableFuture<Void>();
        open.add(acknowledged);
        return acknowledged;
    }

    @Override
    public void onPacket(int firstByte, Reader body) {
        int type = firstByte >> 4;
        if (type == PacketType.PUBACK || type == PacketType.PUBREC) {
            body.packetId();
            int code = body.hasMore() ? body.u8() : 0;
            CompletableFuture<Void> oldest = requireNonNull(takeOldest());
            RefusedException refusal = code < 0x80 ? null : LocalLink.refusal(code, body, type);
            callbacks.execute(
                    refusal == null ? () -> oldest.complete(null) : () -> oldest.completeExceptionally(refusal));
        } else {
            RefusedException farewell = LocalLink.farewell(type, body);
            synchronized (this) {
                failure = farewell != null ? farewell : failure;
            }
        }
    }

    private synchronized @Nullable CompletableFuture<Void> takeOldest() {
        return open.poll();
    }

    @Override
    public void onClosed() {
        closed = true;
        for (CompletableFuture<Void> oldest; (oldest = takeOldest()) != null; ) {
            oldest.completeExceptionally(failure);
        }
    }
}
