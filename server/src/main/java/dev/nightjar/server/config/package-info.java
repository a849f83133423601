/** The settings, how they are read from a file, the environment and flags, and what is built from them. */
@NullMarked
package dev.nightjar.server.config;

import org.jspecify.annotations.NullMarked;
