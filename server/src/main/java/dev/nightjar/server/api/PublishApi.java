package dev.nightjar.server.api;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.nightjar.api.InvalidMessageException;
import dev.nightjar.api.Message;
import dev.nightjar.api.ReasonCode;
import dev.nightjar.api.Sender;
import dev.nightjar.server.http.Call;
import dev.nightjar.server.http.JsonFields;
import dev.nightjar.server.http.Permission;
import dev.nightjar.server.http.Operation;
import dev.nightjar.server.http.ApiError;
import dev.nightjar.server.http.Reply;
import io.vertx.core.http.HttpMethod;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.StringJoiner;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;

/** EMQX's publish operations. */
final class PublishApi {
    static final int MAX_BULK = 100_000;

    private static final String NOBODY = "{\"reason_code\":16,\"message\":\"no_matching_subscribers\"}";
    private static final String NO_ROOM = "{\"reason_code\":131,\"message\":\"failed_to_dispatch\"}";
    private static final HexFormat HEX = HexFormat.of().withUpperCase();

    private PublishApi() {}

    static List<Operation> operations() {
        return List.of(
                new Operation(HttpMethod.POST, "/api/v5/publish", Permission.PUBLISH, call -> one(call, call.sender())),
                new Operation(HttpMethod.POST, "/api/v5/publish/bulk", Permission.PUBLISH, PublishApi::bulk));
    }

    static CompletableFuture<Reply> one(Call call, Sender sender) {
        Message message = MessageReader.read(new JsonFields(call.json(), "", MessageReader.FIELDS));
        return PublishRules.checked(() -> publish(sender, List.of(message), "", ""));
    }

    private static CompletableFuture<Reply> bulk(Call call) {
        JsonNode items = call.json();
        if (!items.isArray() || items.size() > MAX_BULK) {
            throw ApiError.badRequest("the body must be an array of at most %,d messages".formatted(MAX_BULK));
        }
        var messages = new ArrayList<Message>(items.size());
        try {
            for (JsonNode item : items) {
                messages.add(MessageReader.read(new JsonFields(item, "[" + messages.size() + "].", MessageReader.FIELDS)));
            }
            return publish(call.sender(), messages, "[", "]");
        } catch (ApiError unreadable) {
            throw unreadable.at(messages.size());
        } catch (InvalidMessageException e) {
            throw PublishRules.rejection(e).at(e.index());
        }
    }

    private static CompletableFuture<Reply> publish(
            Sender sender, List<Message> messages, String opening, String closing) {
        return sender.publish(messages).thenApply(receipts -> {
            var body = new StringJoiner(",", opening, closing);
            int status = 200;
            for (ReasonCode receipt : receipts) {
                boolean taken = receipt == ReasonCode.SUCCESS;
                body.add(taken ? newId() : receipt.isFailure() ? NO_ROOM : NOBODY);
                status = Math.max(status, taken ? 200 : receipt.isFailure() ? 503 : 202);
            }
            return new Reply(status, Reply.JSON, body.toString().getBytes(UTF_8));
        });
    }

    private static String newId() {
        Random random = ThreadLocalRandom.current();
        return "{\"id\":\"" + HEX.toHexDigits(random.nextLong()) + HEX.toHexDigits(random.nextLong()) + "\"}";
    }
}
