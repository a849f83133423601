package dev.nightjar.internal.state;

import org.jspecify.annotations.Nullable;

/** What a policy needs, besides the client id and identity, to say what an offline session may receive. */
public record Principal(String listener, @Nullable String username, int protocolLevel) {}
