/** Bridges: sessions whose connection this broker opens, as the client of a remote broker. */
@NullMarked
package dev.nightjar.internal.bridge;

import org.jspecify.annotations.NullMarked;
