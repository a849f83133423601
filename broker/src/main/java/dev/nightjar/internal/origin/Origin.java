package dev.nightjar.internal.origin;

/**
 * The connection that a command or message comes from. A connection's number is never used again, so it is also the
 * epoch of its claim on the client id.
 */
public record Origin(long connection, String clientId, SessionKind kind) {
    /** The connection number of what no connection sent, and of the owner of an offline session. */
    public static final long NOBODY = -1;

    /** In a cluster's log, the bits from here up hold the node epoch: a new number for each time that a node joins. */
    private static final int NODE_EPOCH_SHIFT = 40;

    /** Makes an origin from its stored form. */
    public static Origin decode(long connection, String storedClientId) {
        return new Origin(connection, storedClientId, SessionKind.decode(storedClientId));
    }

    /** Returns what traces and lists call the session. */
    public String displayName() {
        return kind.displayName(clientId);
    }

    public static long withNodeEpoch(long connection, int nodeEpoch) {
        return (long) nodeEpoch << NODE_EPOCH_SHIFT | connection;
    }

    public static int nodeEpochOf(long connection) {
        return (int) (connection >> NODE_EPOCH_SHIFT);
    }

    /** Returns the number by which a connection's own node knows it. */
    public static long withoutNodeEpoch(long connection) {
        return connection & ((1L << NODE_EPOCH_SHIFT) - 1);
    }
}
