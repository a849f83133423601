/** Which topics cross a bridge. Part of the public API. */
@NullMarked
package dev.nightjar.bridge;

import org.jspecify.annotations.NullMarked;
