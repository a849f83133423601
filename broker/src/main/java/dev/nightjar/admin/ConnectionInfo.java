package dev.nightjar.admin;

/**
 * What one connection has carried, and holds.
 *
 * @param awaitingRelease the QoS 2 messages from the client that await their PUBREL
 * @param sentUpTo the position in the session's queue of the next message to send
 * @param backlog the messages that wait for it in memory, outside its session's queue
 */
public record ConnectionInfo(
        long receivedMessages,
        long receivedPackets,
        long receivedBytes,
        long sentMessages,
        long sentPackets,
        long sentBytes,
        int inFlight,
        int awaitingRelease,
        int backlog,
        long sentUpTo) {}
