package dev.nightjar.admin;

import java.util.Locale;

/**
 * A stored queue that nobody is emptying.
 *
 * @param name the client id, the shared filter, or the name of the bridge or feed
 * @param removed whether it is a bridge's or feed's that the configuration no longer has. It stays until it is purged.
 * @param growingSeconds for how long messages have been added and none has left, or 0
 * @param bytesPerSecond how fast it grew in that time
 */
public record QueueInfo(
        Kind kind,
        String name,
        boolean removed,
        long messages,
        long bytes,
        long growingSeconds,
        double bytesPerSecond) {
    /** Whose queue it is. A route reads a feed. */
    public enum Kind {
        CLIENT,
        GROUP,
        BRIDGE,
        FEED;

        /** Returns the word that the log and the HTTP API use. */
        public String word() {
            return this == FEED ? "route" : name().toLowerCase(Locale.ROOT);
        }
    }
}
