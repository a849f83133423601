package dev.nightjar.store;

import dev.nightjar.api.NightjarException;

/** A store could not read, write or sync. */
public final class StoreException extends NightjarException {
    public StoreException(String message) {
        super(message);
    }

    public StoreException(String message, Throwable cause) {
        super(message, cause);
    }
}
