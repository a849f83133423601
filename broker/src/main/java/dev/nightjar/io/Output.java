package dev.nightjar.io;

import dev.nightjar.wire.Ack;
import dev.nightjar.wire.Bytes;
import dev.nightjar.wire.Grant;
import dev.nightjar.wire.Publication;
import dev.nightjar.wire.PublishEncoder;
import dev.nightjar.wire.Version;
import org.jspecify.annotations.Nullable;

/**
 * Gathers a connection's packets so that a turn of the loop costs one write. A large message is not gathered: it goes
 * out piece by piece as the link takes it, from bytes that all its subscribers share.
 */
public final class Output {
    private static final int GATHER_BYTES = 64 << 10;
    private static final int LARGE_BYTES = 32 << 10;
    private static final int PIECE_BYTES = 128 << 10;
    private static final int ACK_BYTES = 5;

    /** Flushes an output before the turn ends. */
    public interface Owner {
        void gathering(int bufferBytes);
    }

    private final Link link;
    private final Buffers buffers;
    private final Owner owner;
    private byte[] buffer = Bytes.NONE;
    private int length;
    private int lastLength;
    private long stuckBytes;
    private long sentBytes;
    /** The record of a large message that is sent up to {@link #unsentAt}. What gathers meanwhile follows it. */
    private byte @Nullable [] unsent;

    private int unsentAt;
    private boolean hasRoom = true;
    private boolean closed;

    public Output(Link link, Buffers buffers, Owner owner) {
        this.link = link;
        this.buffers = buffers;
        this.owner = owner;
    }

    /** Tells whether a message may be written. Replies always may. */
    public boolean hasRoom() {
        return hasRoom;
    }

    public void ack(int ack, Version version) {
        reserve(ACK_BYTES);
        length = Ack.put(buffer, length, ack, version);
    }

    public void packet(byte[] packet) {
        reserve(packet.length);
        length = Bytes.put(buffer, length, packet, 0, packet.length);
    }

    public void publish(
            Publication message,
            Grant grant,
            int firstByte,
            int bodySize,
            int packetId,
            Version version,
            long nowMillis) {
        int tailAt = PublishEncoder.tailAt(message, version);
        int tailSize = message.end() - tailAt;
        boolean large = tailSize >= LARGE_BYTES;
        reserve(5 + bodySize - (large ? tailSize : 0));
        byte[] out = buffer;
        out[length] = (byte) firstByte;
        int at = PublishEncoder.putAddress(out, Bytes.putVarint(out, length + 1, bodySize), message, packetId);
        if (version == Version.V5) {
            at = PublishEncoder.putOwnProperties(out, at, message, grant, nowMillis);
        }
        length = large ? at : Bytes.put(out, at, message.data(), tailAt, tailSize);
        if (large) {
            sendLarge(message, tailAt);
        }
    }

    private void sendLarge(Publication message, int tailAt) {
        int left = message.end() - sendPieces(message.data(), tailAt, message.end(), true);
        if (left > 0) {
            byte[] record = message.record();
            buffers.memory().hold(record);
            unsent = record;
            unsentAt = record.length - left;
        }
    }

    private int sendPieces(byte[] data, int at, int end, boolean behindGathered) {
        do {
            int piece = Math.min(end - at, PIECE_BYTES);
            send(behindGathered ? length : 0, data, at, piece);
            at += piece;
        } while (at < end && stuckBytes == 0);
        return at;
    }

    private void reserve(int bytes) {
        if (bytes > buffer.length - length) {
            makeRoom(bytes);
        }
    }

    private void makeRoom(int bytes) {
        if (length > 0 && length + bytes > GATHER_BYTES && hasRoom) {
            send(length, Bytes.NONE, 0, 0);
        }
        if (bytes > buffer.length - length) {
            // The last turn's size is a good guess, and spares growing step by step.
            int size = Math.max(length + bytes, length == 0 ? lastLength : 2 * length);
            owner.gathering(size);
            buffer = buffers.exchange(buffer, length, size);
        }
    }

    private void send(int gathered, byte[] rest, int restAt, int restLength) {
        long stuck = link.send(buffer, gathered, rest, restAt, restLength);
        sentBytes += gathered + restLength;
        if (gathered > 0) {
            lastLength = Math.min(gathered, GATHER_BYTES);
            length = 0;
        }
        setStuck(stuck);
    }

    private void setStuck(long bytes) {
        buffers.memory().add(bytes - stuckBytes);
        stuckBytes = bytes;
        hasRoom = bytes == 0 && unsent == null;
    }

    /** Sends what has gathered if the link has room, and gives the buffer back. */
    public void flush() {
        if (closed) {
            length = 0;
        } else if (length > 0 && hasRoom) {
            send(length, Bytes.NONE, 0, 0);
        }
        if (length == 0) {
            buffers.giveBack(buffer);
            buffer = Bytes.NONE;
        }
    }

    /** Continues after the link was stuck. */
    public void onWritable() {
        setStuck(0);
        byte[] record = unsent;
        if (record != null) {
            unsentAt = sendPieces(record, unsentAt, record.length, false);
            if (unsentAt == record.length) {
                dropUnsent();
            }
        }
    }

    private void dropUnsent() {
        if (unsent != null) {
            buffers.memory().release(unsent);
            unsent = null;
            hasRoom = stuckBytes == 0;
        }
    }

    /** Tells whether so many replies wait that the connection should stop reading requests. */
    public boolean isFull() {
        return !hasRoom && length > GATHER_BYTES;
    }

    public long sentBytes() {
        return sentBytes;
    }

    public long heldBytes() {
        return stuckBytes + buffer.length + (unsent == null ? 0 : unsent.length);
    }

    /** Hands the link the last packets, unless they would land in the middle of a message, and frees everything. */
    public void close() {
        if (length > 0 && unsent == null) {
            send(length, Bytes.NONE, 0, 0);
        }
        closed = true;
        dropUnsent();
        setStuck(0);
        hasRoom = false;
        flush();
    }
}
