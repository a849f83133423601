package dev.nightjar.admin;

import dev.nightjar.api.LoginFailure;
import java.util.Map;

/**
 * How many logins this node has refused since it started.
 *
 * @param byUser the counts for the hundred user names that were refused most recently. A client without one has the empty name.
 */
public record RefusedLogins(Map<LoginFailure, Long> byCause, Map<String, Map<LoginFailure, Long>> byUser) {}
