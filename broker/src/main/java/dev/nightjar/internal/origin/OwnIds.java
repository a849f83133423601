package dev.nightjar.internal.origin;

/** The client ids of the broker's own sessions, which no client from outside may use. */
public final class OwnIds {
    public static final String BRIDGE = "$bridge/";
    public static final String FEED = "$feed/";

    /** The application's publishers and subscribers: this prefix, a name, a slash and a random part. */
    public static final String LOCAL = "$local/";

    private OwnIds() {}

    public static boolean isOwn(String clientId) {
        return isStanding(clientId) || clientId.startsWith(LOCAL);
    }

    /** Tells whether the configuration, rather than a client, decides about the session. */
    public static boolean isStanding(String clientId) {
        return clientId.startsWith(BRIDGE) || clientId.startsWith(FEED);
    }

    /** Returns the name by which people know a publisher. */
    public static String shown(String clientId) {
        return clientId.startsWith(LOCAL) ? clientId.substring(LOCAL.length(), clientId.lastIndexOf('/')) : clientId;
    }
}
