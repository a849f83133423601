/** A load generator for any broker, which checks every delivery. */
@NullMarked
package dev.nightjar.cli.bench;

import org.jspecify.annotations.NullMarked;
