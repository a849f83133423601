package dev.nightjar.server.client;

import dev.nightjar.api.NightjarException;

/** The time of {@code -W} is up. */
public final class TimedOut extends NightjarException {
    private static final long serialVersionUID = 1;

    TimedOut(String message) {
        super(message);
    }
}
