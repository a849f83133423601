/** Evaluates access rules on the bytes of a topic. */
@NullMarked
package dev.nightjar.internal.access;

import org.jspecify.annotations.NullMarked;
