/** Access rules that the broker evaluates itself, on the topic's bytes. Part of the public API. */
@NullMarked
package dev.nightjar.access;

import org.jspecify.annotations.NullMarked;
