/** Clocks, which tests replace. */
@NullMarked
package dev.nightjar.internal.time;

import org.jspecify.annotations.NullMarked;
