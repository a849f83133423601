package dev.nightjar.admin;

import dev.nightjar.api.Message;
import org.jspecify.annotations.Nullable;

/** A retained message and where it came from. */
public record RetainedInfo(
        Message message, String clientId, @Nullable String username, long publishedAtMillis) {}
