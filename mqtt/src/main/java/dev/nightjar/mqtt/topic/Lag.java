package dev.nightjar.mqtt.topic;

/** How well a subscriber keeps up, from worst to best. Of several subscribers, the best decides whether their publisher waits. */
public enum Lag {
    /** It is far behind and takes next to nothing, so waiting for it would not help. */
    STALLED,
    /** It is far behind, and is catching up. */
    BEHIND,
    NONE;

    public Lag orBetter(Lag other) {
        return compareTo(other) >= 0 ? this : other;
    }
}
