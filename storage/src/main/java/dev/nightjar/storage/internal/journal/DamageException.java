package dev.nightjar.storage.internal.journal;

import java.io.IOException;

/** Something that had been synced is missing or wrong. */
public final class DamageException extends IOException {
    public DamageException(String how) {
        super(how);
    }
}
