package dev.nightjar.internal.queue;

/** Which other queues may get the same range, so that its records should be stored once for all. */
public enum Sharing {
    /** A body with one reference is worth a key of its own only when it is large. */
    NONE(4096),
    /** A reference to a body costs about this much. */
    SAME_COMMIT(64),
    /** The body is found again by its content, as when each of many clients subscribes to one retained message. */
    LATER_COMMITS(256);

    /** A range up to this size is stored in the queue's chunk itself. */
    final int inlineBytes;

    Sharing(int inlineBytes) {
        this.inlineBytes = inlineBytes;
    }
}
