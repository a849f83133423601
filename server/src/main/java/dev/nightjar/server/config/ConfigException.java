package dev.nightjar.server.config;

import dev.nightjar.api.NightjarException;

/** Something wrong in the configuration. The message says where. */
public final class ConfigException extends NightjarException {
    ConfigException(String message) {
        super(message);
    }
}
