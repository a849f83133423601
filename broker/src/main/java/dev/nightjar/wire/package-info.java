/** The MQTT wire format, read and written in place on byte arrays. */
@NullMarked
package dev.nightjar.wire;

import org.jspecify.annotations.NullMarked;
