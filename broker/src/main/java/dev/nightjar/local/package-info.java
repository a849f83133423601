/** In-process clients. They are ordinary sessions over a link in memory, so they get the protocol's every guarantee. */
@NullMarked
package dev.nightjar.local;

import org.jspecify.annotations.NullMarked;
