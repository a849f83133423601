package dev.nightjar.server.http;

import dev.nightjar.server.plumbing.Words;

/** What a key may do. */
public enum Role {
    ADMINISTRATOR,
    PUBLISHER,
    VIEWER;

    public String word() {
        return Words.of(this);
    }
}
