package dev.nightjar.internal.loop;

/** What carries a {@link Connection}: a socket, or queues inside the process. It is called on the connection's event loop. */
public interface ClientEndpoint {
    /** Stops passing on the client's requests. Its acknowledgements still come. Calls may be nested. */
    void pause();

    /** Undoes one {@link #pause()}. */
    void resume();

    /** Passes on the requests that have already arrived, even if paused, because the connection is about to end. */
    void finishRequests();

    /** Sends an {@link dev.nightjar.mqtt.codec.Ack} to the client. */
    void acknowledge(int ack);

    /** Hands over what has been sent to the client so far. */
    void flush();

    /** Called at the end of each turn in which the connection was busy. */
    default void endTurn() {
        flush();
    }

    /** Called when the connection begins to end. Nothing more may be passed on to it. */
    void onEnding(Ending why);

    /** Called last. With {@code linger}, the client should get a moment to read what it was sent. */
    void onClosed(Ending why, boolean linger);

    /** Tells whether nothing has come from the client yet. */
    default boolean isSilent() {
        return false;
    }

    /** Returns what it holds of the memory budget. */
    default long heldBytes() {
        return 0;
    }

    /** Returns the monotonic time at which the client last sent or took anything. */
    long activeAtMillis();

    /** Asks the access hooks about the client again. */
    default void reviewAccess() {}

    /** Applies the registry's current bans and rules for all. */
    default void onRegistryChanged() {}

    /** Names the client for the log. */
    String describe();
}
