/** Thin wrappers around the JDK that several parts of the server need. */
@NullMarked
package dev.nightjar.server.plumbing;

import org.jspecify.annotations.NullMarked;
