/** The ordered key-value interface beneath durable state, and its implementation in memory. */
@NullMarked
package dev.nightjar.internal.store;

import org.jspecify.annotations.NullMarked;
