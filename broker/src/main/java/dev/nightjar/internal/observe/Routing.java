package dev.nightjar.internal.observe;

import java.util.List;

/** What the router knows about the message that is being published. Asking costs time, so only a trace does. */
public interface Routing {
    /** Tells whether anyone subscribes, connected or not. */
    boolean hasSubscribers();

    /** Returns the client ids of the offline sessions that subscribe. */
    List<String> offlineSubscribers();
}
