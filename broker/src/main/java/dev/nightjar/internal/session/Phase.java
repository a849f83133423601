package dev.nightjar.internal.session;

import dev.nightjar.internal.state.Command;
import dev.nightjar.mqtt.codec.Reader;
import org.jspecify.annotations.Nullable;

/** What a connection does with packets: first the {@link Handshake}, then the {@link Session}. */
sealed interface Phase permits Handshake, BridgeHandshake, Session {
    /** Handles a packet, or pauses the connection and returns false to get it again. */
    boolean onPacket(int firstByte, Reader body);

    /** Stops, and returns the command that gives the client id up if there is one to give up. */
    Command.@Nullable CloseSession leave(Ending ending);

    /** Returns the packet that tells the client why the broker ends the connection, or no bytes. */
    byte[] farewell(Ending ending);
}
