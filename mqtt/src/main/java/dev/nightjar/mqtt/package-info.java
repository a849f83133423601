/** MQTT without sockets or threads. This package has the part that applications may use. */
@NullMarked
package dev.nightjar.mqtt;

import org.jspecify.annotations.NullMarked;
