/** Keeps the server's routes running. */
@NullMarked
package dev.nightjar.server.routes;

import org.jspecify.annotations.NullMarked;
