package dev.nightjar.storage.internal;

import dev.nightjar.storage.internal.journal.DamageException;
import dev.nightjar.storage.internal.journal.JournalReader;
import dev.nightjar.storage.internal.journal.Volume;
import java.io.IOException;
import java.util.Objects;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Decides which journal records a store replays at its start, or that acknowledged writes have been lost. */
final class Recovery {
    private static final Logger LOG = LoggerFactory.getLogger(Recovery.class);

    private Recovery() {}

    /**
     * Checks the journal against the tables' mark, and changes nothing until the result is run.
     *
     * @param acceptsLoss whether the operator has agreed to go on from the last record before the damage
     */
    static WritePath.Replay plan(Volume journal, CheckpointMark mark, boolean acceptsLoss) throws IOException {
        var reader = new JournalReader(journal, mark.replayAfter());
        JournalReader.Extent extent = reader.verify();
        String damage = extent.damage();
        if (extent.lastSequence() < mark.replayAtLeastTo()) {
            throw new DamageException(Objects.requireNonNullElse(damage, "the journal ends too early")
                    + ", so writes that were acknowledged are missing (restore a backup)");
        }
        if (damage != null && !acceptsLoss) {
            throw new DamageException(damage
                    + ", so writes that were acknowledged are missing (restore a backup, or create" + " the file \""
                    + DataDirectory.ACCEPT_LOSS + "\" in the directory to go on without them)");
        }
        return visitor -> {
            if (damage != null) {
                LOG.warn("The store continues without its latest writes, because {}", damage);
            } else if (extent.torn()) {
                LOG.warn(
                        "The journal's last write is incomplete and was dropped. If the disk lost it after its sync, it had been acknowledged.");
            }
            reader.replay(extent.lastSequence(), mark.replayAtLeastTo(), visitor);
        };
    }
}
