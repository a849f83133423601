/** The commands that are clients of any broker. */
@NullMarked
package dev.nightjar.cli.client;

import org.jspecify.annotations.NullMarked;
