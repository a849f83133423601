package dev.nightjar.internal.store;

import dev.nightjar.mqtt.codec.Bytes;
import dev.nightjar.mqtt.codec.Writer;

/**
 * Everything that is stored, by the first byte of its key. Each constant's comment gives the rest of the key, a colon and
 * the value. Numbers in keys are big-endian, so that they sort.
 */
public enum KeySpace {
    /** Body id: the records of a range of messages. */
    BODY('b'),
    /** Body id: its reference count, if that is above one. */
    BODY_REFERENCES('c'),
    /** Queue id and the sequence number after the chunk's last message: ranges of messages. */
    CHUNK('d'),
    /** Deadline and the key of a chunk: nothing. */
    CHUNK_EXPIRY('e'),
    /** A rising number: a published message that has not reached all of its queues yet. */
    FAN_OUT('f'),
    /** Shared filter: the ids of the group's queues. */
    GROUP('g'),
    /** Nothing: the next unused queue or body id. */
    NEXT_ID('n'),
    /** Nothing: what a cluster knows of its nodes. Only in snapshots. */
    NODE_TABLE('o'),
    /** Client id: its connection. Only in a cluster. */
    CONNECTION('p'),
    /** Queue id: its bounds and the progress of its deliveries. */
    QUEUE('q'),
    /** Topic with zeros for slashes: publisher, time and record. */
    RETAINED('r'),
    /** Client id, the kind of part, and a filter for some kinds: that part of the session. */
    SESSION('s'),
    /** Nothing: the broker's latest time, and how far the time of day is from it. */
    CLOCK('t'),
    /** Table and name: an entry of the registry. The bare key has its revision and the sizes of its tables. */
    REGISTRY('u'),
    /** Client id: the will. */
    WILL('w'),
    /** Deadline and the key of a retained message: nothing. */
    RETAINED_EXPIRY('x');

    private final char prefix;

    KeySpace(char prefix) {
        this.prefix = prefix;
    }

    /** Begins a key. */
    public Writer key() {
        return new Writer().u8(prefix);
    }

    /** Returns a key with room for so many bytes behind its first. */
    public byte[] blankKey(int bytes) {
        byte[] key = new byte[1 + bytes];
        key[0] = (byte) prefix;
        return key;
    }

    public byte[] key(long id) {
        byte[] key = blankKey(Long.BYTES);
        Bytes.putLong(key, 1, id);
        return key;
    }

    public boolean holds(byte[] key) {
        return key[0] == prefix;
    }

    /** Returns a key above all in this space. */
    public byte[] end() {
        return new byte[] {(byte) (prefix + 1)};
    }
}
