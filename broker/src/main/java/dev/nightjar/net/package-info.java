/** Sockets and event loop threads, on Netty. */
@NullMarked
package dev.nightjar.net;

import org.jspecify.annotations.NullMarked;
