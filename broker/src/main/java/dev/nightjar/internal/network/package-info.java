/** Sockets and event loop threads, on Netty. */
@NullMarked
package dev.nightjar.internal.network;

import org.jspecify.annotations.NullMarked;
