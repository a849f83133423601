package dev.nightjar.server.api;

import com.fasterxml.jackson.databind.JsonNode;
import dev.nightjar.Admin;
import dev.nightjar.admin.QueueInfo;
import dev.nightjar.admin.StoreForecast;
import dev.nightjar.server.http.Json;
import dev.nightjar.server.http.Operation;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** The queues that nobody empties, and when they will have filled the store. */
final class GrowingQueues {
    private static final int MAX_LISTED = 100;

    private GrowingQueues() {}

    static Operation operation(Admin admin) {
        return Operation.view("/api/v5/queues", call -> {
            call.allowOnly();
            return toJson(admin.forecast(MAX_LISTED));
        });
    }

    private static JsonNode toJson(StoreForecast forecast) {
        return Json.object()
                .put("store_bytes", forecast.usedBytes())
                .put("store_capacity_bytes", forecast.capacityBytes())
                .put("bytes_per_second", forecast.bytesPerSecond())
                .put("seconds_until_refusals", boxed(forecast.secondsUntilRefusals()))
                .put("seconds_until_full", boxed(forecast.secondsUntilFull()))
                .set("data", Json.array(forecast.queues().stream().map(GrowingQueues::toJson)));
    }

    private static @Nullable Long boxed(OptionalLong seconds) {
        return seconds.isPresent() ? seconds.getAsLong() : null;
    }

    private static JsonNode toJson(QueueInfo queue) {
        return Json.object()
                .put("kind", queue.kind().word())
                .put("name", queue.name())
                .put("removed", queue.removed())
                .put("messages", queue.messages())
                .put("bytes", queue.bytes())
                .put("growing_seconds", queue.growingSeconds())
                .put("bytes_per_second", queue.bytesPerSecond());
    }
}
