package dev.nightjar.server.config;

import dev.nightjar.api.NightjarException;

/** Something wrong in the configuration. The message says where. */
public final class Mistake extends NightjarException {
    Mistake(String message) {
        super(message);
    }
}
