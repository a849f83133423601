package dev.nightjar.mqtt.codec;

/** Finds where packets begin and end in a stream of bytes. */
public final class FixedHeader {
    /** Returned by {@link #measure} while the fixed header is incomplete. */
    public static final long INCOMPLETE = -1;

    private FixedHeader() {}

    /** Reads the fixed header at a position. Pass the result to {@link #headerSize} and {@link #bodySize}. */
    public static long measure(byte[] data, int at, int end) {
        int bodySize = 0;
        for (int i = 1; at + i < end; i++) {
            int next = data[at + i];
            bodySize |= (next & 0x7F) << (7 * (i - 1));
            if (next >= 0) {
                return (long) (i + 1) << 32 | bodySize;
            }
            if (i == 4) {
                throw ProtocolViolation.malformed("the remaining length is longer than four bytes");
            }
        }
        return INCOMPLETE;
    }

    public static int headerSize(long frame) {
        return (int) (frame >>> 32);
    }

    public static int bodySize(long frame) {
        return (int) frame;
    }

    public static int packetSize(int bodySize) {
        return 1 + Bytes.varintSize(bodySize) + bodySize;
    }
}
