package dev.nightjar.server.api;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.nightjar.api.InvalidMessageException;
import dev.nightjar.api.Message;
import dev.nightjar.api.ReasonCode;
import dev.nightjar.api.Sender;
import dev.nightjar.server.http.Call;
import dev.nightjar.server.http.Fields;
import dev.nightjar.server.http.Need;
import dev.nightjar.server.http.Operation;
import dev.nightjar.server.http.Problem;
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
final class Publishes {
    static final int LARGEST_BULK = 100_000;

    private static final String NOBODY = "{\"reason_code\":16,\"message\":\"no_matching_subscribers\"}";
    private static final String NO_ROOM = "{\"reason_code\":131,\"message\":\"failed_to_dispatch\"}";
    private static final HexFormat HEX = HexFormat.of().withUpperCase();

    private Publishes() {}

    static List<Operation> operations() {
        return List.of(
                new Operation(HttpMethod.POST, "/api/v5/publish", Need.PUBLISH, call -> one(call, call.sender())),
                new Operation(HttpMethod.POST, "/api/v5/publish/bulk", Need.PUBLISH, Publishes::bulk));
    }

    static CompletableFuture<Reply> one(Call call, Sender sender) {
        Message message = MessageReader.read(new Fields(call.json(), "", MessageReader.FIELDS));
        return PublishRules.checked(() -> publish(sender, List.of(message), "", ""));
    }

    private static CompletableFuture<Reply> bulk(Call call) {
        JsonNode items = call.json();
        if (!items.isArray() || items.size() > LARGEST_BULK) {
            throw Problem.badRequest("the body must be an array of at most %,d messages".formatted(LARGEST_BULK));
        }
        var messages = new ArrayList<Message>(items.size());
        try {
            for (JsonNode item : items) {
                messages.add(MessageReader.read(new Fields(item, "[" + messages.size() + "].", MessageReader.FIELDS)));
            }
            return publish(call.sender(), messages, "[", "]");
        } catch (Problem unreadable) {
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
