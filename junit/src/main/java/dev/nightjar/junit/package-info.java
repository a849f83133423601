/** A JUnit Jupiter extension that starts a broker for tests. */
@NullMarked
package dev.nightjar.junit;

import org.jspecify.annotations.NullMarked;
