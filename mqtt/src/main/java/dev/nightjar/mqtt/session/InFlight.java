package dev.nightjar.mqtt.session;

import dev.nightjar.mqtt.codec.Bytes;
import dev.nightjar.mqtt.codec.PacketIds;
import dev.nightjar.mqtt.codec.PacketType;
import dev.nightjar.mqtt.codec.ProtocolViolation;
import dev.nightjar.mqtt.io.MemoryBudget;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * The QoS 1 and 2 deliveries that a client has not completed. Deliveries are numbered, packet ids follow from the
 * numbers, and a ring holds one byte of state for each number from the oldest open one on. A durable session's
 * numbers are the positions in its queue.
 */
public final class InFlight {
    public static final long NOT_QUEUED = -1;
    public static final long UNKNOWN = -1;

    // A state is the type of the packet that is awaited, or one of these.
    private static final byte DONE = 0;
    /** Sent on an earlier connection and not yet on this one. Its ack may come all the same. */
    private static final byte TO_RESEND = 1;

    private static final int SMALL_RING = 4096;

    private final MemoryBudget memory;
    private final boolean durable;
    private byte[] states = Bytes.NONE;
    /** For a transient session with a queue: each delivery's position there, plus one. */
    private long @Nullable [] positions;

    private long oldest;
    private int oldestId = 1;
    private int span;
    private int size;

    public InFlight(MemoryBudget memory, boolean durable) {
        this.memory = memory;
        this.durable = durable;
    }

    public boolean isDurable() {
        return durable;
    }

    /** Counts the deliveries that take up the client's Receive Maximum. */
    public int size() {
        return size;
    }

    /** Begins a delivery and returns its packet id. */
    public int open(int qos, long position) {
        long number = reach(durable ? position : nextNumber());
        states[slot(number)] = (byte) (qos == 1 ? PacketType.PUBACK : PacketType.PUBREC);
        if (!durable && (position != NOT_QUEUED || positions != null)) {
            notePosition(number, position);
        }
        size++;
        return packetId(number);
    }

    /** Returns the packet id that {@link #open} will give next. */
    public int nextPacketId(long position) {
        return durable ? PacketIds.forNumber(position) : packetId(nextNumber());
    }

    /** When the ids have wrapped, those still in use are skipped [MQTT-2.2.1-4] by giving them the new number. */
    private long nextNumber() {
        while (span == PacketIds.COUNT) {
            int from = slot(oldest);
            int to = slot(oldest + span++);
            states[to] = states[from];
            states[from] = DONE;
            if (positions != null) {
                positions[to] = positions[from];
            }
            dropDone();
        }
        return oldest + span;
    }

    /** Extends the ring to a number. */
    private long reach(long number) {
        if (span == 0 && number != oldest) {
            oldest = number;
            oldestId = PacketIds.forNumber(number);
        }
        int wanted = (int) (number - oldest) + 1;
        if (wanted > states.length) {
            resize(Integer.highestOneBit(wanted) * 2);
        }
        span = Math.max(span, wanted);
        return number;
    }

    private void resize(int length) {
        memory.add(-bytes());
        byte[] oldStates = states;
        long[] oldPositions = positions;
        states = new byte[length];
        long[] newPositions = oldPositions == null || length == 0 ? null : new long[length];
        for (long number = oldest; number < oldest + span; number++) {
            int oldSlot = (int) number & (oldStates.length - 1);
            states[slot(number)] = oldStates[oldSlot];
            if (oldPositions != null && newPositions != null) {
                newPositions[slot(number)] = oldPositions[oldSlot];
            }
        }
        positions = newPositions;
        memory.add(bytes());
    }

    private void notePosition(long number, long position) {
        if (positions == null) {
            positions = new long[states.length];
            memory.add((long) Long.BYTES * states.length);
        }
        positions[slot(number)] = position + 1;
    }

    /** Returns the number of the delivery that an ack is for, or {@link #UNKNOWN}. */
    public long find(int packetId, int ackType) {
        int offset = packetId - oldestId + (packetId < oldestId ? PacketIds.COUNT : 0);
        int state = offset < span ? states[slot(oldest + offset)] : DONE;
        if (state == DONE) {
            return UNKNOWN;
        }
        boolean repeatedPubrec = ackType == PacketType.PUBREC && state == PacketType.PUBCOMP;
        if (state != ackType && !repeatedPubrec && (state != TO_RESEND || ackType == PacketType.PUBCOMP)) {
            throw ProtocolViolation.protocolError(
                    PacketType.name(ackType) + " is not the next step for packet " + packetId);
        }
        return oldest + offset;
    }

    /** Notes a PUBREC, and tells whether it was the first. */
    public boolean received(long number) {
        byte before = states[slot(number)];
        size += before == TO_RESEND ? 1 : 0;
        states[slot(number)] = PacketType.PUBCOMP;
        return before != PacketType.PUBCOMP;
    }

    /** Ends a delivery and returns its position in the queue, or {@link #NOT_QUEUED}. */
    public long close(long number) {
        int slot = slot(number);
        long position = durable ? number : positions == null ? NOT_QUEUED : positions[slot] - 1;
        size -= states[slot] == TO_RESEND ? 0 : 1;
        states[slot] = DONE;
        dropDone();
        if (span == 0 && states.length > SMALL_RING) {
            resize(0);
        }
        return position;
    }

    private void dropDone() {
        while (span > 0 && states[slot(oldest)] == DONE) {
            oldest++;
            oldestId = oldestId == PacketIds.COUNT ? 1 : oldestId + 1;
            span--;
        }
    }

    /** Restores a delivery that an earlier connection left open, and returns its packet id. */
    public int restore(long number, boolean awaitsPubcomp) {
        reach(number);
        states[slot(number)] = TO_RESEND;
        if (awaitsPubcomp) {
            received(number);
        }
        return packetId(number);
    }

    /** Returns the number of the oldest QoS 2 delivery that is under way, or the given one if there is none. */
    public long oldestAtQos2(long otherwise) {
        return LongStream.range(oldest, oldest + span)
                .filter(number ->
                        states[slot(number)] == PacketType.PUBREC || states[slot(number)] == PacketType.PUBCOMP)
                .findFirst()
                .orElse(otherwise);
    }

    public boolean needsResend(long number) {
        return number >= oldest && number < oldest + span && states[slot(number)] == TO_RESEND;
    }

    private int packetId(long number) {
        int id = oldestId + (int) (number - oldest);
        return id > PacketIds.COUNT ? id - PacketIds.COUNT : id;
    }

    private int slot(long number) {
        return (int) number & (states.length - 1);
    }

    public long bytes() {
        return (long) states.length * (positions == null ? 1 : 1 + Long.BYTES);
    }

    public void release() {
        span = 0;
        resize(0);
    }
}
