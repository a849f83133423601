/** The typed session that sockets, bridges, feeds and in-process clients all use, and the engine that wires the event loops together. */
@NullMarked
package dev.nightjar.internal.session;

import org.jspecify.annotations.NullMarked;
