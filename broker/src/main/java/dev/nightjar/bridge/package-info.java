/** What a bridge carries, and under which names. Knows no connection. */
@NullMarked
package dev.nightjar.bridge;

import org.jspecify.annotations.NullMarked;
