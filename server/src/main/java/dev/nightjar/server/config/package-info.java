/** The settings: what they are, and reading them from a file, the environment and flags. */
@NullMarked
package dev.nightjar.server.config;

import org.jspecify.annotations.NullMarked;
