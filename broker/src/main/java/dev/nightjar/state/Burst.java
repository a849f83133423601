package dev.nightjar.state;

/** Consecutive messages from one publisher, as records. */
public record Burst(Origin origin, byte[] records) {}
