/** Event loops and the connections on them, whatever carries a connection: turns, timers, flow control and the order of replies. */
@NullMarked
package dev.nightjar.internal.loop;

import org.jspecify.annotations.NullMarked;
