package dev.nightjar.server.api;

import dev.nightjar.admin.SessionInfo;
import dev.nightjar.admin.Visit;
import dev.nightjar.server.http.ApiError;
import dev.nightjar.server.http.Call;
import java.time.DateTimeException;
import java.time.OffsetDateTime;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/** Filters sessions by EMQX's query parameters. */
final class ClientFilter implements Predicate<SessionInfo> {
    private final Call call;
    private final List<Predicate<SessionInfo>> conditions = new ArrayList<>();

    ClientFilter(Call call) {
        this.call = call;
        exact("clientid", SessionInfo::clientId);
        exact("username", ofVisit(Visit::username));
        exact("ip_address", ofVisit(visit -> visit.address().getHostString()));
        exact("node", SessionInfo::node);
        like("like_clientid", SessionInfo::clientId);
        like("like_username", ofVisit(Visit::username));
        call.choice("conn_state", "connected", "idle", "disconnected");
        exact("conn_state", session -> session.connected() ? "connected" : "disconnected");
        call.choice("clean_start", "true", "false");
        exact("clean_start", ofVisit(visit -> String.valueOf(visit.cleanStart())));
        call.choice("proto_ver", "3", "4", "5");
        exact("proto_ver", ofVisit(visit -> String.valueOf(visit.protocolLevel())));
        between("created_at", SessionInfo::createdAtMillis);
        between("connected_at", SessionInfo::connectedAtMillis);
    }

    /** As in EMQX, the response to a fuzzy search has no total count. */
    boolean isFuzzy() {
        return call.query("like_clientid").isPresent()
                || call.query("like_username").isPresent();
    }

    @Override
    public boolean test(SessionInfo session) {
        return conditions.stream().allMatch(condition -> condition.test(session));
    }

    private static Function<SessionInfo, @Nullable String> ofVisit(Function<Visit, @Nullable String> part) {
        return session -> session.visit() == null ? null : part.apply(session.visit());
    }

    private void exact(String name, Function<SessionInfo, @Nullable String> value) {
        var wanted = new HashSet<>(call.queryValues(name));
        if (!wanted.isEmpty()) {
            conditions.add(session -> wanted.contains(value.apply(session)));
        }
    }

    private void like(String name, Function<SessionInfo, @Nullable String> value) {
        call.query(name)
                .ifPresent(part -> conditions.add(
                        session -> Objects.toString(value.apply(session), "").contains(part)));
    }

    private void between(String name, ToLongFunction<SessionInfo> millis) {
        time("gte_" + name).ifPresent(min -> conditions.add(session -> millis.applyAsLong(session) >= min));
        time("lte_" + name).ifPresent(max -> conditions.add(session -> millis.applyAsLong(session) <= max));
    }

    private Optional<Long> time(String name) {
        try {
            return call.query(name)
                    .map(text -> text.matches("\\d{1,18}")
                            ? Long.parseLong(text)
                            : OffsetDateTime.parse(text.replace(' ', '+'))
                                    .toInstant()
                                    .toEpochMilli());
        } catch (DateTimeException | ArithmeticException e) {
            throw ApiError.badRequest(name + " must be an RFC 3339 time, or milliseconds since 1970");
        }
    }
}
