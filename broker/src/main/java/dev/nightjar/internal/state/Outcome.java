package dev.nightjar.internal.state;

import java.util.List;

/**
 * The result of one batch.
 *
 * @param wrote whether the batch changed the store
 * @param needsSync whether the effects must wait until everything written so far is on disk
 */
public record Outcome(List<Effect> effects, boolean wrote, boolean needsSync) {}
