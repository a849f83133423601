/** In-process clients. They are ordinary sessions over a link in memory, so they get the protocol's every guarantee. */
@NullMarked
package dev.nightjar.internal.inprocess;

import org.jspecify.annotations.NullMarked;
