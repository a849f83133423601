package dev.nightjar.mqtt.io;

import dev.nightjar.mqtt.codec.Ack;
import dev.nightjar.mqtt.codec.Bytes;
import dev.nightjar.mqtt.codec.DeliveryOptions;
import dev.nightjar.mqtt.codec.FixedHeader;
import dev.nightjar.mqtt.codec.MessageView;
import dev.nightjar.mqtt.codec.PublishEncoder;
import dev.nightjar.mqtt.codec.Version;
import org.jspecify.annotations.Nullable;

/**
 * Gathers a connection's packets so that a turn of the loop costs one write. A large message is not gathered: it goes
 * out piece by piece as the link takes it, from bytes that all its subscribers share.
 */
public final class PacketOutput {
    private static final int GATHER_BYTES = 64 << 10;
    private static final int LARGE_BYTES = 32 << 10;
    private static final int SMALLEST_FLUSH = 8 << 10;
    private static final int LARGEST_FLUSH = 512 << 10;

    /** Is told when output has been gathered, and must flush it before the turn ends. */
    public interface Owner {
        void gathering(int bufferBytes);
    }

    private final Link link;
    private final BufferPool buffers;
    private final TrafficCounters traffic;
    private final Owner owner;
    private byte[] buffer = Bytes.NONE;
    private int length;
    private int lastLength;
    /** What the link holds: written since the last flush or, while {@link #stuck}, since the one before. */
    private long linkBytes;

    /** Large flushes are cheaper, but what gets stuck is a copy. So they grow only while the link takes them whole. */
    private int flushBytes = GATHER_BYTES;

    private boolean stuck;
    private long sentBytes;
    /** The record of a large message that is sent up to {@link #unsentAt}. What gathers meanwhile follows it. */
    private byte @Nullable [] unsent;

    private int unsentAt;
    private boolean hasRoom = true;
    private boolean closed;

    private long sentPackets;
    /** How many of those are in the totals, which are updated once a turn. */
    private long countedPackets;

    public PacketOutput(Link link, BufferPool buffers, Owner owner) {
        this.link = link;
        this.buffers = buffers;
        traffic = buffers.traffic();
        this.owner = owner;
    }

    /** Tells whether a PUBLISH may be written. Other packets always may. */
    public boolean hasRoom() {
        return hasRoom;
    }

    public void ack(int ack, Version version) {
        reserve(Ack.MOST_BYTES);
        length = Ack.put(buffer, length, ack, version);
        sentPackets++;
    }

    public void packet(byte[] packet) {
        reserve(packet.length);
        length = Bytes.put(buffer, length, packet, 0, packet.length);
        sentPackets += Integer.signum(packet.length);
    }

    /** Writes a PUBLISH, unless it would exceed the receiver's Maximum Packet Size [MQTT-3.1.2-25]. The packet id is 0 at QoS 0. */
    public boolean publish(
            MessageView message,
            DeliveryOptions options,
            int qos,
            int packetId,
            boolean duplicate,
            Version version,
            int maximumPacketSize,
            long nowMillis) {
        int bodySize = PublishEncoder.bodySize(message, options, qos, version);
        if (FixedHeader.packetSize(bodySize) > maximumPacketSize) {
            return false;
        }
        int tailAt = PublishEncoder.tailAt(message, version);
        int tailSize = message.end() - tailAt;
        sentPackets++;
        boolean large = tailSize >= LARGE_BYTES;
        if (large) {
            owner.gathering(tailSize);
        }
        reserve(5 + bodySize - (large ? tailSize : 0));
        byte[] out = buffer;
        out[length] = (byte) PublishEncoder.firstByte(message, options, qos, duplicate);
        int at = PublishEncoder.putAddress(out, Bytes.putVarint(out, length + 1, bodySize), message, packetId);
        if (version == Version.V5) {
            at = PublishEncoder.putOwnProperties(out, at, message, options, nowMillis);
        }
        length = large ? at : Bytes.put(out, at, message.data(), tailAt, tailSize);
        if (large) {
            sendLarge(message, tailAt);
        }
        return true;
    }

    private void sendLarge(MessageView message, int tailAt) {
        writeGathered();
        int left = message.end() - writePieces(message.data(), tailAt, message.end());
        if (left > 0) {
            byte[] record = message.record();
            buffers.memory().hold(record);
            unsent = record;
            unsentAt = record.length - left;
            hasRoom = false;
        }
    }

    private int writePieces(byte[] data, int at, int end) {
        while (at < end && !stuck) {
            int piece = Math.min(end - at, flushBytes());
            write(data, at, piece);
            at += piece;
        }
        return at;
    }

    private void reserve(int bytes) {
        if (bytes > buffer.length - length) {
            makeRoom(bytes);
        }
    }

    private void makeRoom(int bytes) {
        if (length > 0 && length + bytes > GATHER_BYTES && hasRoom) {
            writeGathered();
            owner.gathering(GATHER_BYTES);
        }
        if (bytes > buffer.length - length) {
            // The last turn's size is a good guess, and spares growing step by step.
            int size = Math.max(length + bytes, length == 0 ? lastLength : 2 * length);
            owner.gathering(size);
            buffer = buffers.exchange(buffer, length, size);
        }
    }

    private void writeGathered() {
        int gathered = length;
        lastLength = Math.min(gathered, GATHER_BYTES);
        length = 0;
        write(buffer, 0, gathered);
    }

    private void write(byte[] data, int at, int count) {
        link.write(data, at, count);
        setLinkBytes(linkBytes + count);
        sentBytes += count;
        traffic.bytesOut += count;
        if (linkBytes >= flushBytes()) {
            flushLink();
            flushBytes = Math.clamp(stuck ? flushBytes / 2 : 2L * flushBytes, GATHER_BYTES, LARGEST_FLUSH);
        }
    }

    private int flushBytes() {
        return buffers.memory().isTight() ? SMALLEST_FLUSH : flushBytes;
    }

    private void flushLink() {
        stuck = !link.flush();
        hasRoom = !stuck && unsent == null;
        if (!stuck) {
            setLinkBytes(0);
        }
    }

    private void setLinkBytes(long bytes) {
        buffers.memory().add(bytes - linkBytes);
        linkBytes = bytes;
    }

    /** Sends what has gathered if the link has room, and gives the buffer back. */
    public void flush() {
        traffic.packetsOut += sentPackets - countedPackets;
        countedPackets = sentPackets;
        if (length > 0 && hasRoom) {
            writeGathered();
        }
        if (linkBytes > 0 && !stuck) {
            flushLink();
        }
        if (length == 0 || closed) {
            buffers.giveBack(buffer);
            buffer = Bytes.NONE;
            length = 0;
        }
    }

    public long sentPackets() {
        return sentPackets;
    }

    /** Continues after the link was stuck. */
    public void onWritable() {
        stuck = false;
        hasRoom = unsent == null;
        setLinkBytes(0);
        byte[] record = unsent;
        if (record != null) {
            unsentAt = writePieces(record, unsentAt, record.length);
            if (unsentAt == record.length) {
                dropUnsent();
            }
        }
    }

    private void dropUnsent() {
        if (unsent != null) {
            buffers.memory().release(unsent);
            unsent = null;
            hasRoom = !stuck;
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
        return linkBytes + buffer.length + (unsent == null ? 0 : unsent.length);
    }

    /** Hands the link the last packets, unless they would land in the middle of a message, and frees everything. */
    public void close() {
        if (length > 0 && unsent == null) {
            writeGathered();
        }
        link.flush();
        closed = true;
        stuck = true;
        dropUnsent();
        setLinkBytes(0);
        hasRoom = false;
        flush();
    }
}
