package dev.nightjar.admin;

import dev.nightjar.api.Message;
import java.time.Instant;

/**
 * A message that a bridge or a route could not deliver.
 *
 * @param topic the message's own
 * @param retried whether it is sent again without being asked
 * @param letter the retained message that holds it
 */
public record DeadLetter(String id, Instant time, String topic, String reason, boolean retried, Message letter) {}
