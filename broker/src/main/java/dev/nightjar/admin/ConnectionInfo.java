package dev.nightjar.admin;

/**
 * What one connection has carried, and holds.
 *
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
