/** The types that an embedding application uses with {@code dev.nightjar.Nightjar}: messages, hooks and limits. */
@NullMarked
package dev.nightjar.api;

import org.jspecify.annotations.NullMarked;
