package dev.nightjar.api;

/** A failure whose message is meant for the user: a port that is taken, a store that cannot be used, a refusal. */
public class NightjarException extends RuntimeException {
    public NightjarException(String message) {
        super(message);
    }

    public NightjarException(String message, Throwable cause) {
        super(message, cause);
    }
}
