package dev.nightjar.state;

/**
 * The connection that a command or message comes from. A connection's number is never used again, so it is also the
 * epoch of its claim on the client id.
 */
public record Origin(long connection, String clientId) {
    /** The connection number of what no connection sent, and of the owner of an offline session. */
    public static final long NOBODY = -1;

    /** In a cluster's log, the bits from here up hold the seat: a number for each time that a node joins. */
    private static final int SEAT_SHIFT = 40;

    public static long seated(long connection, int seat) {
        return (long) seat << SEAT_SHIFT | connection;
    }

    public static int seatOf(long connection) {
        return (int) (connection >> SEAT_SHIFT);
    }

    /** Returns the number by which a connection's own node knows it. */
    public static long unseated(long connection) {
        return connection & ((1L << SEAT_SHIFT) - 1);
    }
}
