/** The commit log: the one way from the event loops to the state machine and the store. */
@NullMarked
package dev.nightjar.log;

import org.jspecify.annotations.NullMarked;
