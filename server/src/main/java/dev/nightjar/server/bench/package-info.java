/** A load generator for any broker, which checks every delivery. */
@NullMarked
package dev.nightjar.server.bench;

import org.jspecify.annotations.NullMarked;
