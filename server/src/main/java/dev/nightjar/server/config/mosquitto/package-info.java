/** Turns a Mosquitto configuration into Nightjar's. */
@NullMarked
package dev.nightjar.server.config.mosquitto;

import org.jspecify.annotations.NullMarked;
