package dev.nightjar.testing;

/** The client's end of a connection: a real socket, or a link into a {@link Rig}. */
public interface Pipe {
    void write(byte[] bytes);

    /** Returns what has arrived, waiting for something if asked to, or null at the end of the stream. */
    byte[] read(boolean wait);

    void close();
}
