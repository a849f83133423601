/** The embeddable broker. Start at {@link dev.nightjar.Nightjar}. */
@NullMarked
package dev.nightjar;

import org.jspecify.annotations.NullMarked;
