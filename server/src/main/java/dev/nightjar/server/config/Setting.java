package dev.nightjar.server.config;

import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * One setting. The names of its flag and its environment variable are derived from its key.
 *
 * @param defaultValue the default, written as a user would; null if there is none
 */
public record Setting<T>(
        String key,
        Scope scope,
        SettingType<T> type,
        @Nullable String defaultValue,
        String description) {
    /** Where a setting may appear. */
    public enum Scope {
        /** At the top of the file. */
        BROKER,
        /** In a listener, or at the top as the default for all listeners. */
        LISTENERS,
        /** Only in a listener. */
        ONE_LISTENER,
        /** In a bridge, one of its topics, or a route. */
        TABLE
    }

    public String flag() {
        return "--" + key.replace('_', '-');
    }

    public String variable() {
        return "NIGHTJAR_" + key.toUpperCase(Locale.ROOT);
    }

    public boolean isBoolean() {
        return type.equals(SettingType.BOOLEAN);
    }

    public boolean isList() {
        return type.equals(SettingType.LIST);
    }
}
