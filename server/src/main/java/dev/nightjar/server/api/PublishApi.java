package dev.nightjar.server.api;

import com.fasterxml.jackson.databind.JsonNode;
import dev.nightjar.api.InvalidMessageException;
import dev.nightjar.api.Message;
import dev.nightjar.api.ReasonCode;
import dev.nightjar.api.Sender;
import dev.nightjar.server.http.ApiError;
import dev.nightjar.server.http.Call;
import dev.nightjar.server.http.JsonFields;
import dev.nightjar.server.http.Operations;
import dev.nightjar.server.http.Permission;
import dev.nightjar.server.http.Reply;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;

/** EMQX's publish operations. */
final class PublishApi {
    static final int MAX_BULK = 100_000;

    private static final ApiError.Body NO_SUBSCRIBERS =
            PublishRules.describe(ReasonCode.NO_MATCHING_SUBSCRIBERS, "no_matching_subscribers");
    private static final ApiError.Body REFUSED =
            PublishRules.describe(ReasonCode.IMPLEMENTATION_SPECIFIC_ERROR, "failed_to_dispatch");
    private static final HexFormat HEX = HexFormat.of().withUpperCase();

    record AcceptedJson(String id) {}

    private PublishApi() {}

    static void addTo(Operations api) {
        api.async("POST", "/api/v5/publish", Permission.PUBLISH, call -> one(call, call.sender()));
        api.async("POST", "/api/v5/publish/bulk", Permission.PUBLISH, PublishApi::bulk);
    }

    static CompletableFuture<Reply> one(Call call, Sender sender) {
        Message message = MessageReader.read(new JsonFields(call.json(), "", MessageReader.FIELDS));
        return PublishRules.checked(() -> sender.publish(List.of(message)))
                .thenApply(results -> Reply.json(status(results), toJson(results.getFirst())));
    }

    private static CompletableFuture<Reply> bulk(Call call) {
        JsonNode items = call.json();
        if (!items.isArray() || items.size() > MAX_BULK) {
            throw ApiError.badRequest("the body must be an array of at most %,d messages".formatted(MAX_BULK));
        }
        var messages = new ArrayList<Message>(items.size());
        try {
            for (JsonNode item : items) {
                messages.add(
                        MessageReader.read(new JsonFields(item, "[" + messages.size() + "].", MessageReader.FIELDS)));
            }
            return call.sender().publish(messages).thenApply(results -> {
                List<Record> body = results.stream().map(PublishApi::toJson).toList();
                return Reply.json(status(results), body);
            });
        } catch (ApiError unreadable) {
            throw unreadable.at(messages.size());
        } catch (InvalidMessageException e) {
            throw PublishRules.rejection(e).at(e.index());
        }
    }

    /** The worst result decides. */
    private static int status(List<ReasonCode> results) {
        int status = 200;
        for (ReasonCode result : results) {
            status = Math.max(status, result == ReasonCode.SUCCESS ? 200 : result.isFailure() ? 503 : 202);
        }
        return status;
    }

    private static Record toJson(ReasonCode result) {
        if (result != ReasonCode.SUCCESS) {
            return result.isFailure() ? REFUSED : NO_SUBSCRIBERS;
        }
        Random random = ThreadLocalRandom.current();
        return new AcceptedJson(HEX.toHexDigits(random.nextLong()) + HEX.toHexDigits(random.nextLong()));
    }
}
