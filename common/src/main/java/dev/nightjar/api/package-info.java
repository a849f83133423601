/** The types that an embedding program uses with {@code dev.nightjar.Nightjar}: messages, hooks and limits. */
@NullMarked
package dev.nightjar.api;

import org.jspecify.annotations.NullMarked;
