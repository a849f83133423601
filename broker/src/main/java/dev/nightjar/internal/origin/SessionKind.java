package dev.nightjar.internal.origin;

import java.util.List;

/** Who uses a session. All but {@link #CLIENT} are the broker's own, and have client ids that no client from outside may use. */
public enum SessionKind {
    /** A client on a socket. */
    CLIENT(""),
    /** A publisher or subscriber in the embedding application. */
    IN_PROCESS("$local/"),
    /** The local end of a bridge. */
    BRIDGE("$bridge/"),
    /** A feed, such as a route reads. It queues messages of every QoS, each in a {@code FeedEnvelope}. */
    FEED("$feed/");

    private static final List<SessionKind> INTERNAL = List.of(IN_PROCESS, BRIDGE, FEED);

    private final String prefix;

    SessionKind(String prefix) {
        this.prefix = prefix;
    }

    /** The store and the cluster's log hold a session's kind as the prefix of its client id. Only their decoders call this. */
    public static SessionKind decode(String storedClientId) {
        for (SessionKind kind : INTERNAL) {
            if (storedClientId.startsWith(kind.prefix)) {
                return kind;
            }
        }
        return CLIENT;
    }

    /** Tells whether a client id is kept for the broker's own sessions. */
    public static boolean isReserved(String clientId) {
        return decode(clientId) != CLIENT;
    }

    /** Returns the client id of the session with a name. An in-process session's name ends in a slash and a random part. */
    public String clientId(String name) {
        return prefix + name;
    }

    /** Returns the name that a client id of this kind was made from, without any random part. */
    public String nameIn(String clientId) {
        return clientId.substring(prefix.length(), this == IN_PROCESS ? clientId.lastIndexOf('/') : clientId.length());
    }

    /** Returns what traces and lists call a session of this kind. */
    public String displayName(String clientId) {
        return this == IN_PROCESS ? nameIn(clientId) : clientId;
    }

    public boolean isInternal() {
        return this != CLIENT;
    }

    /** Tells whether such a publisher hears what became of a message. An in-process one does even at QoS 0. */
    public boolean isAcknowledgedAt(int qos) {
        return qos > 0 || this == IN_PROCESS;
    }

    /** Tells whether such a publisher is told that no subscription matches its message. */
    public boolean isToldOfNoSubscriber(boolean retained) {
        return this == IN_PROCESS || (this == CLIENT && !retained);
    }

    /** Tells whether the broker's configuration, rather than a client, creates and ends such a session. */
    public boolean isConfigured() {
        return this == BRIDGE || this == FEED;
    }
}
