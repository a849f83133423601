package dev.nightjar.internal.state;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Part of a long list.
 *
 * @param next where to go on, or null at the end
 */
public record Slice<T, P>(List<T> items, @Nullable P next) {}
