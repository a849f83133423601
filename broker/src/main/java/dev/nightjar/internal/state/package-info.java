/**
 * The state machine that owns sessions, queues, shared groups, retained messages and wills. It has no clock, thread or
 * randomness of its own: the same commands always lead to the same state.
 */
@NullMarked
package dev.nightjar.internal.state;

import org.jspecify.annotations.NullMarked;
