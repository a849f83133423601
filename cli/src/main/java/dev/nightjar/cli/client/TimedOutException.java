package dev.nightjar.cli.client;

import dev.nightjar.api.NightjarException;

/** The timeout that {@code -W} sets has passed. */
public final class TimedOutException extends NightjarException {
    private static final long serialVersionUID = 1;

    TimedOutException(String message) {
        super(message);
    }
}
