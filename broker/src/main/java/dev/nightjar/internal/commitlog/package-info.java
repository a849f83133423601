/** The commit log: the one way from the event loops to the state machine and the store. */
@NullMarked
package dev.nightjar.internal.commitlog;

import org.jspecify.annotations.NullMarked;
