package dev.nightjar.cluster.internal.replica;

import dev.nightjar.api.NightjarException;

/** The replicated state does not fit in this node's heap, although it does in a quorum's. */
public final class ShortOfHeapException extends NightjarException {
    ShortOfHeapException(long neededBytes, long heapBytes) {
        super("it is short of heap: the cluster's sessions and subscriptions take about " + (neededBytes >> 20)
                + " MiB of its " + (heapBytes >> 20)
                + " MiB; start it again with as much heap as the other nodes have");
    }
}
