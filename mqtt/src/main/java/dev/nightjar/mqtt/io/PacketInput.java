package dev.nightjar.mqtt.io;

import dev.nightjar.api.ReasonCode;
import dev.nightjar.mqtt.codec.FixedHeader;
import dev.nightjar.mqtt.codec.ProtocolViolation;
import org.jspecify.annotations.Nullable;

/**
 * Splits a connection's bytes into packets and hands them over in order. While it is paused, packets wait, except those
 * that may overtake. The end of the stream waits behind them too.
 */
public final class PacketInput {
    private static final int WAITING_BYTES = 64 << 10;

    /** Takes the packets. */
    public interface Listener {
        /** Handles a packet, whose bytes are valid only during the call. Pauses and returns false to get it again later. */
        boolean onPacket(int firstByte, byte[] data, int bodyAt, int end);

        boolean mayOvertake(int packetType);

        /** Called when nothing more will come, because of a violation or because the other side closed. */
        void onEnd(@Nullable ProtocolViolation violation);
    }

    private final BufferPool buffers;
    private final Listener listener;
    private final int packetLimit;
    private @Nullable PendingBytes partial;
    private @Nullable PendingBytes waiting;
    private long receivedBytes;
    private long receivedPackets;
    private int pauses;
    private boolean ended;
    private @Nullable ProtocolViolation violation;
    private boolean stopped;
    private boolean sawPaddedLength;
    private boolean needsShortestLengths;

    public PacketInput(BufferPool buffers, Listener listener, int packetLimit) {
        this.buffers = buffers;
        this.listener = listener;
        this.packetLimit = packetLimit;
    }

    public void accept(byte[] data, int length) {
        receivedBytes += length;
        buffers.traffic().bytesIn += length;
        int at = partial == null || ended ? 0 : completePartial(partial, data, length);
        if (!ended && at < length) {
            at = dispatch(data, at, length);
        }
        if (!ended && at < length) {
            partial = new PendingBytes(buffers);
            partial.add(data, at, length - at, Math.max(packetSize(data, at, length), length - at));
        }
        reportEnd();
    }

    private int completePartial(PendingBytes pending, byte[] data, int length) {
        int at = 0;
        for (int size; (size = packetSize(pending.data, 0, pending.size)) != pending.size; ) {
            if (at == length || ended) {
                return length;
            }
            int taken = size < 0 ? 1 : Math.min(size - pending.size, length - at);
            pending.add(data, at, taken, Math.max(size, pending.size + 1));
            at += taken;
        }
        partial = null;
        dispatchAll(pending);
        return at;
    }

    private void dispatchAll(PendingBytes pending) {
        try {
            dispatch(pending.data, 0, pending.size);
        } finally {
            pending.release();
        }
    }

    /** Hands over the whole packets in a range, and returns where the rest begins. */
    private int dispatch(byte[] data, int at, int end) {
        int handled = 0;
        while (at < end && !stopped) {
            long frame = measure(data, at, end);
            int bodyAt = at + FixedHeader.headerSize(frame);
            if (frame == FixedHeader.INCOMPLETE || FixedHeader.bodySize(frame) > end - bodyAt) {
                break;
            }
            int next = bodyAt + FixedHeader.bodySize(frame);
            int firstByte = data[at] & 0xFF;
            if ((pauses > 0 && !listener.mayOvertake(firstByte >> 4))
                    || !listener.onPacket(firstByte, data, bodyAt, next)) {
                hold(data, at, next);
            } else {
                handled++;
            }
            at = next;
        }
        receivedPackets += handled;
        buffers.traffic().packetsIn += handled;
        return at;
    }

    public long receivedBytes() {
        return receivedBytes;
    }

    public long receivedPackets() {
        return receivedPackets;
    }

    private void hold(byte[] data, int at, int end) {
        if (!stopped) {
            if (waiting == null) {
                waiting = new PendingBytes(buffers);
            }
            waiting.add(data, at, end - at, waiting.size + end - at + WAITING_BYTES);
        }
    }

    private int packetSize(byte[] data, int at, int end) {
        long frame = measure(data, at, end);
        return frame == FixedHeader.INCOMPLETE ? -1 : FixedHeader.headerSize(frame) + FixedHeader.bodySize(frame);
    }

    /** Reads a fixed header. A bad one ends the stream, but only behind the packets that came before it. */
    private long measure(byte[] data, int at, int end) {
        try {
            long frame = FixedHeader.measure(data, at, end);
            int headerSize = FixedHeader.headerSize(frame);
            if (frame != FixedHeader.INCOMPLETE && (headerSize > 2 || FixedHeader.bodySize(frame) + 2 > packetLimit)) {
                checkLength(headerSize + FixedHeader.bodySize(frame), headerSize > 2 && data[at + headerSize - 1] == 0);
            }
            return frame;
        } catch (ProtocolViolation e) {
            violation = e;
            ended = true;
            return FixedHeader.INCOMPLETE;
        }
    }

    private void checkLength(int packetSize, boolean padded) {
        if (packetSize > packetLimit) {
            throw new ProtocolViolation(
                    ReasonCode.PACKET_TOO_LARGE,
                    "a packet of %d bytes exceeds the limit of %d".formatted(packetSize, packetLimit));
        }
        sawPaddedLength |= padded;
        if (padded && needsShortestLengths) {
            throw paddedLength();
        }
    }

    /** Applies MQTT 5's rule for lengths [MQTT-1.5.5-1], also to the packet in hand. */
    public void requireShortestLengths() {
        needsShortestLengths = true;
        if (sawPaddedLength) {
            throw paddedLength();
        }
    }

    private static ProtocolViolation paddedLength() {
        return ProtocolViolation.malformed("the remaining length is not in its shortest form");
    }

    /** Notes that the other side closed. */
    public void end() {
        ended = true;
        reportEnd();
    }

    private void reportEnd() {
        if (ended && !stopped && pauses == 0) {
            listener.onEnd(violation);
        }
    }

    public void pause() {
        pauses++;
    }

    /** Undoes one {@link #pause()}. */
    public void resume() {
        if (pauses > 0 && --pauses == 0) {
            PendingBytes pending = waiting;
            waiting = null;
            if (pending != null) {
                dispatchAll(pending);
            }
            reportEnd();
        }
    }

    /** Hands over what waits, whatever paused it. */
    public void finish() {
        pauses = 1;
        resume();
    }

    public boolean hasWaitingPackets() {
        return waiting != null;
    }

    /** Tells whether enough packets wait that reading should stop. */
    public boolean isFull() {
        return waiting != null
                && (waiting.size >= WAITING_BYTES || buffers.memory().hasMuchInput());
    }

    public long heldBytes() {
        return (partial == null ? 0L : partial.data.length) + (waiting == null ? 0 : waiting.data.length);
    }

    /** Drops everything, now and from now on. */
    public void stop() {
        stopped = true;
        ended = true;
        if (partial != null) {
            partial.release();
        }
        if (waiting != null) {
            waiting.release();
        }
        partial = null;
        waiting = null;
    }
}
