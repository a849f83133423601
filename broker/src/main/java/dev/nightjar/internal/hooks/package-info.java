/** Calls into the embedding application's code. */
@NullMarked
package dev.nightjar.internal.hooks;

import org.jspecify.annotations.NullMarked;
