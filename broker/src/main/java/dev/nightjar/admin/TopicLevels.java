package dev.nightjar.admin;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Some names below a topic.
 *
 * @param next the name at which to go on, or null at the end
 * @param sampled whether there is too much traffic to have seen every message
 */
public record TopicLevels(List<TopicLevel> levels, @Nullable String next, boolean sampled) {}
