/** The commands that are clients of any broker. */
@NullMarked
package dev.nightjar.server.client;

import org.jspecify.annotations.NullMarked;
