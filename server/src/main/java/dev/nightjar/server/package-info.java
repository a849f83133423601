/** The {@code nightjar} command. */
@NullMarked
package dev.nightjar.server;

import org.jspecify.annotations.NullMarked;
