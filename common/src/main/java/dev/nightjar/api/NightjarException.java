package dev.nightjar.api;

/** A failure whose message is meant for the user: a port that is taken, a store that cannot be used, a refusal. */
public class NightjarException extends RuntimeException {

    /** Makes one with a message for the user. */
    public NightjarException(String message) {
        super(message);
    }

    /** Makes one with a message for the user, and its cause. */
    public NightjarException(String message, Throwable cause) {
        super(message, cause);
    }
}
