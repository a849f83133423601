package dev.nightjar.internal.state;

import dev.nightjar.admin.Departure;
import dev.nightjar.admin.SessionInfo;
import dev.nightjar.admin.Visit;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The latest sessions that have ended, for whoever wonders where a client went. They are not stored. */
final class Departed {
    private static final int REMEMBERED = 2000;
    private static final int LONGEST_NAMES = 1000;

    private final Map<String, SessionInfo> byId = new LinkedHashMap<>();

    void add(SessionInfo session) {
        Visit visit = session.visit();
        if (visit != null
                && session.clientId().length()
                                + Objects.toString(visit.username()).length()
                        <= LONGEST_NAMES) {
            byId.remove(session.clientId());
            byId.put(session.clientId(), session);
            if (byId.size() > REMEMBERED) {
                byId.remove(byId.keySet().iterator().next());
            }
        }
    }

    @Nullable
    Departure lastOf(String clientId) {
        SessionInfo session = byId.get(clientId);
        return session == null ? null : session.departure();
    }

    List<SessionInfo> newestFirst() {
        var all = new ArrayList<>(byId.values());
        Collections.reverse(all);
        return all;
    }
}
