/** Turns a Mosquitto configuration into Nightjar's. */
@NullMarked
package dev.nightjar.server.mosquitto;

import org.jspecify.annotations.NullMarked;
