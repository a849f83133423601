/** The way of a message into the broker: checking it, routing it, acknowledging it, and slowing its publisher. */
@NullMarked
package dev.nightjar.internal.publish;

import org.jspecify.annotations.NullMarked;
