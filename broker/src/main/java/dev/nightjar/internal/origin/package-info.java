/** Who a command or a message comes from. */
@NullMarked
package dev.nightjar.internal.origin;

import org.jspecify.annotations.NullMarked;
