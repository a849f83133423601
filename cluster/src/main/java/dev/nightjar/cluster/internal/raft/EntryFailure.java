package dev.nightjar.cluster.internal.raft;

import dev.nightjar.api.NightjarException;
import dev.nightjar.internal.store.StoreException;

/** An entry of the log whose application throws. If that is a fault in Nightjar, it stops every node at every start. */
final class EntryFailure extends NightjarException {
    private EntryFailure(long index, Throwable cause) {
        super(
                "the entry " + index + " of the cluster's log cannot be applied: " + cause
                        + ". If every node stops at this entry, nothing from it on was acknowledged, and"
                        + " 'nightjar backup --before-entry " + index + "' saves the rest for a new cluster",
                cause);
    }

    /** Names the entry, unless the cause lies with this node and explains itself. */
    static Throwable explain(long index, Throwable cause) {
        boolean isLocal = cause instanceof OutOfMemoryError
                || (cause instanceof NightjarException && !(cause instanceof StoreException));
        return isLocal ? cause : new EntryFailure(index, cause);
    }
}
