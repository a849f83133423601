/** Small programs that show how to use Nightjar. */
@NullMarked
package dev.nightjar.examples;

import org.jspecify.annotations.NullMarked;
