/** A connection's bytes on their way in and out, and the memory that they may take. Knows no socket. */
@NullMarked
package dev.nightjar.mqtt.io;

import org.jspecify.annotations.NullMarked;
