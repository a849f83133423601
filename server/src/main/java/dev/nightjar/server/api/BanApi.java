package dev.nightjar.server.api;

import com.fasterxml.jackson.databind.JsonNode;
import dev.nightjar.Bans;
import dev.nightjar.admin.Ban;
import dev.nightjar.server.http.ApiError;
import dev.nightjar.server.http.AuditLog;
import dev.nightjar.server.http.Call;
import dev.nightjar.server.http.JsonFields;
import dev.nightjar.server.http.Operations;
import dev.nightjar.server.http.Permission;
import dev.nightjar.server.http.Reply;
import dev.nightjar.util.Text;
import java.time.DateTimeException;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Manages bans, on EMQX's paths. */
record BanApi(Bans bans) {
    private static final String PATH = "/api/v5/banned";
    private static final String NEVER = "infinity";
    private static final Instant LATEST = Instant.parse("9999-12-31T23:59:59Z");
    private static final Set<String> FIELDS = Set.of("as", "who", "by", "reason", "at", "until");

    record BanJson(String as, String who, String by, String reason, Instant at, String until) {
        static BanJson of(Ban ban) {
            return new BanJson(
                    wordFor(ban.kind()),
                    ban.who(),
                    ban.by(),
                    ban.reason(),
                    ban.at(),
                    Objects.toString(ban.until(), NEVER));
        }
    }

    void addTo(Operations api) {
        api.view(PATH, this::list);
        api.blocking("POST", PATH, Permission.ADMINISTER, this::add);
        api.change("DELETE", PATH, call -> {
            bans.clear();
            AuditLog.changed(call, "lifted all bans");
        });
        api.change("DELETE", PATH + "/:as/:who", call -> {
            Ban.Kind kind = kindOf(call.path("as"));
            String ban = "ban on the " + wordFor(kind) + " " + Text.quote(call.path("who"));
            if (!bans.delete(kind, call.path("who"))) {
                throw ApiError.notFound("there is no " + ban);
            }
            AuditLog.changed(call, "lifted the " + ban);
        });
    }

    private static String wordFor(Ban.Kind kind) {
        return switch (kind) {
            case CLIENT_ID -> "clientid";
            case USER -> "username";
            case ADDRESS -> "peerhost";
            case NETWORK -> "peerhost_net";
            case CLIENT_ID_PATTERN -> "clientid_re";
            case USER_PATTERN -> "username_re";
        };
    }

    private static Ban.Kind kindOf(String word) {
        return Stream.of(Ban.Kind.values())
                .filter(kind -> wordFor(kind).equals(word))
                .findFirst()
                .orElseThrow(() -> ApiError.badRequest("as must be one of "
                        + Stream.of(Ban.Kind.values()).map(BanApi::wordFor).collect(Collectors.joining(", "))));
    }

    private Paging.Page list(Call call) {
        Stream<Ban> found = bans.list();
        for (Ban.Kind kind : List.of(Ban.Kind.CLIENT_ID, Ban.Kind.USER, Ban.Kind.ADDRESS)) {
            Optional<String> who = call.query(wordFor(kind));
            found = found.filter(
                    ban -> who.isEmpty() || (ban.kind() == kind && ban.who().equals(who.get())));
        }
        return Paging.of(call).cut(found, true, page -> page.stream().map(BanJson::of));
    }

    private Reply add(Call call) {
        call.allowOnly();
        var fields = new JsonFields(call.json(), "", FIELDS);
        var wanted = new Ban(
                kindOf(fields.text("as")),
                fields.text("who"),
                Objects.requireNonNullElse(fields.optionalText("by"), call.key().name()),
                Objects.requireNonNullElse(fields.optionalText("reason"), ""),
                Objects.requireNonNullElse(time(fields, "at"), Instant.now()),
                time(fields, "until"));
        String who = "the " + wordFor(wanted.kind()) + " " + Text.quote(wanted.who());
        BanJson ban = BanJson.of(
                bans.add(wanted).orElseThrow(() -> new ApiError(400, "ALREADY_EXISTS", who + " is banned already")));
        AuditLog.changed(call, "banned " + who + " until " + ban.until);
        return Reply.json(200, ban);
    }

    private static @Nullable Instant time(JsonFields fields, String name) {
        JsonNode value = fields.find(name);
        if (value == null || (value.asText().equals(NEVER) && name.equals("until"))) {
            return null;
        }
        try {
            Instant time = value.asText().matches("\\d{1,12}")
                    ? Instant.ofEpochSecond(value.asLong())
                    : Instant.parse(value.asText());
            if (!time.isAfter(LATEST) && !time.isBefore(Instant.EPOCH)) {
                return time;
            }
        } catch (DateTimeException e) {
            throw notATime(fields, name);
        }
        throw notATime(fields, name);
    }

    private static ApiError notATime(JsonFields fields, String name) {
        return fields.invalid(name, "must be a time such as 2030-01-31T12:00:00Z, or seconds since 1970");
    }
}
