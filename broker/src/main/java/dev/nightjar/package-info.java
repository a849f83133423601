/**
 * The embeddable broker. Start at {@link dev.nightjar.Nightjar}. This package and {@code dev.nightjar.api} are the
 * public API; every other package is internal and free to change.
 */
@NullMarked
package dev.nightjar;

import org.jspecify.annotations.NullMarked;
