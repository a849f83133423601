package dev.nightjar.internal.observe;

import dev.nightjar.admin.RefusedLogins;
import dev.nightjar.api.LoginFailure;
import dev.nightjar.util.BoundedMap;
import java.util.EnumMap;
import java.util.Map;
import java.util.TreeMap;

/** Counts refused logins by cause, and for the most recent user names. Any thread may use it. */
public final class RefusedLoginCounts {
    private static final int REMEMBERED_USERS = 100;
    private static final int LONGEST_NAME = 200;

    private final Map<LoginFailure, Long> byCause = new EnumMap<>(LoginFailure.class);
    private final Map<String, Map<LoginFailure, Long>> byUser = BoundedMap.lru(REMEMBERED_USERS);

    public synchronized void add(String user, LoginFailure cause) {
        byCause.merge(cause, 1L, Long::sum);
        byUser.computeIfAbsent(
                        user.substring(0, Math.min(user.length(), LONGEST_NAME)),
                        _ -> new EnumMap<>(LoginFailure.class))
                .merge(cause, 1L, Long::sum);
    }

    public synchronized RefusedLogins toInfo() {
        var users = new TreeMap<String, Map<LoginFailure, Long>>();
        byUser.forEach((user, counts) -> users.put(user, Map.copyOf(counts)));
        return new RefusedLogins(Map.copyOf(byCause), users);
    }
}
