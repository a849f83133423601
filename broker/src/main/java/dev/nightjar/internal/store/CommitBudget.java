package dev.nightjar.internal.store;

import java.util.EnumMap;
import java.util.Map;

/**
 * Bounds the work of one commit. Its cost is its output, which can be messages times queues, so each operation is charged
 * about the heap that it takes. Every kind of work has its own allowance, so that a flood of one kind does not hold up the
 * others. Work that finds its allowance spent continues in a later commit.
 */
public final class CommitBudget {
    /** A message added to a queue, with the effect that announces it. */
    public static final int APPEND_BYTES = 128;
    /** A queue's first change in a commit, which causes its record and a chunk to be written. */
    public static final int QUEUE_BYTES = 400;
    /** Any other key that is written or read. */
    public static final int KEY_BYTES = 200;

    /** The kinds of work. */
    public enum Work {
        /** Commands whose output is about the size of their input. */
        COMMANDS,
        /** Messages for many queues. */
        FAN_OUT,
        /** Wills for many queues. */
        WILL_FAN_OUT,
        /** Wills and messages that earlier commits stored because they could not finish them. */
        STORED_FAN_OUT,
        /** Sessions that expire or have lost their connection. */
        TIMERS,
        /** Disconnections and takeovers that may publish a will or return messages to a shared group. */
        DISCONNECTS,
        REPLAYS,
        /** Assigning a shared group's queued messages to its members. */
        GROUPS,

        READS,
        /** Removing from offline sessions what they may not receive. */
        ACL_SWEEP,
        /** Changes to the registry, with the sessions that they end. */
        REGISTRY,
        /** Deleting what is acknowledged or expired. */
        CLEAN_UP
    }

    private final Map<Work, Long> spentEarlier = new EnumMap<>(Work.class);
    private long allowanceBytes;
    private Work current = Work.COMMANDS;
    private long spentBytes;

    /** Begins a commit. */
    public void renew(long bytesForEachKind) {
        spentEarlier.clear();
        spentBytes = 0;
        allowanceBytes = bytesForEachKind;
    }

    /** Charges what follows to a kind of work, and returns the kind that was charged before. */
    public Work chargeTo(Work work) {
        Work before = current;
        if (work != before) {
            spentEarlier.put(before, spentBytes);
            spentBytes = spentEarlier.getOrDefault(work, 0L);
            current = work;
        }
        return before;
    }

    public void spend(long bytes) {
        spentBytes += bytes;
    }

    /** Tells whether the kind of work that is being charged may continue. */
    public boolean hasBytesLeft() {
        return spentBytes < allowanceBytes;
    }

    public long allowanceBytes() {
        return allowanceBytes;
    }

    /** Returns what was spent on effects that are out of proportion to the commands, such as those of a fan-out. */
    public long amplifiedBytes() {
        spentEarlier.put(current, spentBytes);
        long bytes = 0;
        for (Map.Entry<Work, Long> spent : spentEarlier.entrySet()) {
            bytes += spent.getKey() == Work.COMMANDS || spent.getKey() == Work.CLEAN_UP ? 0 : spent.getValue();
        }
        return bytes;
    }
}
