package dev.nightjar.admin;

import dev.nightjar.api.ReasonCode;

/** Why a connection ended. */
public record Departure(ReasonCode reason, boolean byBroker, String cause) {}
