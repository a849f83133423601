/** The client's side of MQTT, which bridges and the command line share. */
@NullMarked
package dev.nightjar.mqtt.client;

import org.jspecify.annotations.NullMarked;
