package dev.nightjar.internal.state;

import dev.nightjar.internal.origin.Origin;

/** Consecutive messages from one publisher, as records. */
public record PublishBatch(Origin origin, byte[] records) {}
