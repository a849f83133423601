/** MQTT over a stream of bytes: turns the packets of a client into calls on its session, and back. It knows no socket. */
@NullMarked
package dev.nightjar.internal.connection;

import org.jspecify.annotations.NullMarked;
