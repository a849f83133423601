package dev.nightjar.server.plumbing;

import java.util.Locale;

/** How constants are spelled in settings, JSON and metrics. */
public final class Words {
    private Words() {}

    public static String of(Enum<?> constant) {
        return constant.name().toLowerCase(Locale.ROOT);
    }
}
