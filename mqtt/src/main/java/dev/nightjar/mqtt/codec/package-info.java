/** The MQTT wire format, read and written in place on byte arrays. */
@NullMarked
package dev.nightjar.mqtt.codec;

import org.jspecify.annotations.NullMarked;
