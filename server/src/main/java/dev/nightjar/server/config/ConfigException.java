package dev.nightjar.server.config;

import dev.nightjar.api.NightjarException;

/** An error in the configuration. The message says where. */
public final class ConfigException extends NightjarException {
    ConfigException(String message) {
        super(message);
    }
}
