/** The state that both ends of an MQTT connection keep: messages in flight and topic aliases. */
@NullMarked
package dev.nightjar.mqtt.session;

import org.jspecify.annotations.NullMarked;
