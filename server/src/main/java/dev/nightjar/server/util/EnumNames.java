package dev.nightjar.server.util;

import java.util.Locale;

/** How constants are spelled in settings, JSON and metrics. */
public final class EnumNames {
    private EnumNames() {}

    public static String of(Enum<?> constant) {
        return constant.name().toLowerCase(Locale.ROOT);
    }
}
