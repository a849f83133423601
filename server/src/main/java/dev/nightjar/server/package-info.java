/** The standalone server: a broker with its routes and its HTTP API. */
@NullMarked
package dev.nightjar.server;

import org.jspecify.annotations.NullMarked;
