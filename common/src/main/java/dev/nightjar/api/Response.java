package dev.nightjar.api;

import java.time.Duration;

/** A reply to a request, and how long after the request it came. */
public record Response(Message message, Duration roundTrip) {}
