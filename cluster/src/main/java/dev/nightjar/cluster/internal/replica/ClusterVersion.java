package dev.nightjar.cluster.internal.replica;

import dev.nightjar.api.NightjarException;
import dev.nightjar.internal.state.CommitRules;

/**
 * The versions of the log's entries and of snapshots. A cluster runs at the highest version that all of its members have,
 * and never goes back. New behaviour must depend on that number, which the state machine gets as its rules' format.
 */
public final class ClusterVersion {
    /** The first version that nodes agree on through the log. Every later release reads a JOIN of this version. */
    static final int FIRST_NEGOTIATED = 5;

    private ClusterVersion() {}

    /** Returns the highest version that this release has. */
    public static int latest() {
        return CommitRules.FORMAT;
    }

    /** Refuses a version that is newer than this release. */
    public static void require(int version) {
        if (version > latest()) {
            throw new NightjarException("the cluster runs at version " + version + ", and this release is too old for"
                    + " it, with version " + latest() + "; upgrade this node");
        }
    }
}
