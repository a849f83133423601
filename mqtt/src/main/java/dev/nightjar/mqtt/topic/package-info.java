/** Finding the subscriptions that match a topic. */
@NullMarked
package dev.nightjar.mqtt.topic;

import org.jspecify.annotations.NullMarked;
