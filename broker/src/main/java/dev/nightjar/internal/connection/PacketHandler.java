package dev.nightjar.internal.connection;

import dev.nightjar.internal.loop.Ending;
import dev.nightjar.mqtt.codec.Reader;

/** Gives meaning to the packets of one connection. It is called on the connection's event loop. */
public interface PacketHandler {
    /** Handles a packet, or pauses the connection and returns false to get it again. */
    boolean onPacket(int firstByte, Reader body);

    /** Tells whether the session is open. */
    boolean isEstablished();

    /** Writes an {@link Ack} of the session. */
    default void acknowledge(int ack) {}

    /** Called with the very first byte of the stream, so that another protocol is refused at once. */
    default void onFirstByte(int value) {}

    /** Called when a proxy has told the client's address. */
    default void onProxyHeader() {}

    /** Asks the access hooks about the client again. */
    default void reviewAccess() {}

    /** Applies the registry's current bans and rules for all. */
    default void onRegistryChanged() {}

    /** Returns what it holds of the memory budget. */
    default long heldBytes() {
        return 0;
    }

    void onEnding(Ending why);

    /** Writes the packet that tells the other side why the broker ends the connection, if the protocol has one. */
    void sendLastPacket(Ending why);

    void onClosed(Ending why);
}
