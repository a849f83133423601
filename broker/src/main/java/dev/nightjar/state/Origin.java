package dev.nightjar.state;

/**
 * The connection that a command or message comes from. A connection's number is never used again, so it is also the
 * epoch of its claim on the client id.
 */
public record Origin(long connection, String clientId) {
    /** The connection number of what no connection sent, and of the owner of an offline session. */
    public static final long NOBODY = -1;
}
