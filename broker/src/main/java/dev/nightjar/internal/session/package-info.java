/**
 * The protocol, as each event loop runs it for its own connections: without locks, sockets or a clock of its own. One
 * PUBLISH goes from {@link Connection} through {@code Inbound} and {@code Router} to each subscriber's {@code Outbox}.
 */
@NullMarked
package dev.nightjar.internal.session;

import org.jspecify.annotations.NullMarked;
