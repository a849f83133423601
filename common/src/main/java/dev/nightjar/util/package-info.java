/** Small helpers that several of Nightjar's modules share. They are not API. */
@NullMarked
package dev.nightjar.util;

import org.jspecify.annotations.NullMarked;
