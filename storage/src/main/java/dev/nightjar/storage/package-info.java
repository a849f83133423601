/** Backing up and restoring a broker's data directory. */
@NullMarked
package dev.nightjar.storage;

import org.jspecify.annotations.NullMarked;
