/** The {@code nightjar} command and its subcommands. */
@NullMarked
package dev.nightjar.cli;

import org.jspecify.annotations.NullMarked;
