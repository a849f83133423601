package dev.nightjar.server.api;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.nightjar.Admin;
import dev.nightjar.admin.TopicLevel;
import dev.nightjar.admin.TopicLevels;
import dev.nightjar.server.http.Operations;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Lists the topic tree, one level at a time. */
record TopicApi(Admin admin) {
    record LevelsJson(@Nullable String next, boolean sampled, List<LevelJson> data) {}

    @JsonInclude(JsonInclude.Include.NON_NULL)
    record LevelJson(
            String name,
            boolean hasChildren,
            boolean retained,
            double rate,
            @Nullable Instant latestAt,
            @Nullable MessageJson latest) {}

    void addTo(Operations api) {
        api.view("/api/v5/topics/levels", call -> {
            int limit = (int) call.number("limit", 1, 1000, 100);
            TopicLevels found = admin.topics(
                    call.query("prefix").orElse(""), call.query("from").orElse(""), limit);
            return new LevelsJson(
                    found.next(),
                    found.sampled(),
                    found.levels().stream().map(TopicApi::toJson).toList());
        });
    }

    private static LevelJson toJson(TopicLevel level) {
        double rate = Math.round(100 * level.perSecond()) / 100.0;
        Instant time = level.latest() == null ? null : Instant.ofEpochMilli(level.latestAtMillis());
        var latest = level.latest() == null ? null : MessageJson.ofTruncated(level.latest(), level.payloadBytes());
        return new LevelJson(level.name(), level.hasChildren(), level.retained(), rate, time, latest);
    }
}
