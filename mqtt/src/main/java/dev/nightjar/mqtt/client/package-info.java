/** The client's side of MQTT, for the command line. */
@NullMarked
package dev.nightjar.mqtt.client;

import org.jspecify.annotations.NullMarked;
