/** Finding the subscriptions that match a topic. */
@NullMarked
package dev.nightjar.topic;

import org.jspecify.annotations.NullMarked;
