package dev.nightjar.server.http;

import dev.nightjar.server.util.EnumNames;

/** What a key may do. */
public enum Role {
    ADMINISTRATOR,
    PUBLISHER,
    VIEWER;

    public String word() {
        return EnumNames.of(this);
    }
}
