package dev.nightjar.internal.store;

import dev.nightjar.api.NightjarException;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.NoSuchFileException;

/** A store could not read, write or sync. */
public final class StoreException extends NightjarException {
    public StoreException(String message) {
        super(message);
    }

    public StoreException(String message, Throwable cause) {
        super(message, cause);
    }

    /** Describes a failed file operation. The messages of Java's commonest exceptions name only the file. */
    public static StoreException of(String doing, IOException cause) {
        String why = cause instanceof AccessDeniedException
                ? ": permission denied"
                : cause instanceof NoSuchFileException
                        ? ": no such file or directory"
                        : cause instanceof FileAlreadyExistsException ? " exists and is not a directory" : "";
        return new StoreException("cannot " + doing + ": " + cause.getMessage() + why, cause);
    }
}
