package dev.nightjar.server.http;

import java.util.Locale;

/** What a key may do. */
public enum Role {
    ADMINISTRATOR,
    PUBLISHER,
    VIEWER;

    public String word() {
        return name().toLowerCase(Locale.ROOT);
    }
}
