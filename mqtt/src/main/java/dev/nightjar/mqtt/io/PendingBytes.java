package dev.nightjar.mqtt.io;

import dev.nightjar.mqtt.codec.Bytes;

/** Received bytes that cannot be handled yet. It grows with what arrives, never with what a header announces. */
final class PendingBytes {
    private final BufferPool buffers;
    byte[] data = Bytes.NONE;
    int size;

    PendingBytes(BufferPool buffers) {
        this.buffers = buffers;
    }

    /** Adds bytes, leaving room for as many again but not for more than will be needed in all. */
    void add(byte[] source, int at, int length, int mostNeeded) {
        if (length > data.length - size) {
            int before = data.length;
            data = buffers.exchange(data, size, (int) Math.min(2L * (size + length), mostNeeded));
            buffers.memory().addInput(data.length - before);
        }
        size = Bytes.put(data, size, source, at, length);
    }

    void release() {
        buffers.memory().addInput(-data.length);
        buffers.giveBack(data);
    }
}
