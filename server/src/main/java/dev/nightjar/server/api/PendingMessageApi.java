package dev.nightjar.server.api;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.nightjar.Admin;
import dev.nightjar.admin.ConnectionInfo;
import dev.nightjar.admin.QueuedMessage;
import dev.nightjar.admin.SessionInfo;
import dev.nightjar.mqtt.codec.Bytes;
import dev.nightjar.server.config.SettingType;
import dev.nightjar.server.http.Call;
import dev.nightjar.server.http.Json;
import dev.nightjar.server.http.JsonRows;
import dev.nightjar.server.http.Operation;
import dev.nightjar.server.http.ApiError;
import dev.nightjar.util.Text;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.function.LongFunction;
import java.util.stream.Stream;

/** EMQX's lists of a client's messages: those that wait to be sent, and those that are sent and not acknowledged. */
final class PendingMessageApi {
    private static final String END = "end_of_data";

    private final Admin admin;
    private final ClientApi clients;

    PendingMessageApi(Admin admin, ClientApi clients) {
        this.admin = admin;
        this.clients = clients;
    }

    List<Operation> operations() {
        return List.of(
                Operation.view(
                        "/api/v5/clients/:clientid/mqueue_messages", call -> page(call, waiting(clients.find(call)))),
                Operation.view(
                        "/api/v5/clients/:clientid/inflight_messages",
                        call -> page(call, inFlight(clients.find(call)))));
    }

    private LongFunction<Stream<QueuedMessage>> waiting(SessionInfo session) {
        long sentUpTo = sentUpTo(session, connection(session));
        return from ->
                Stream.concat(admin.queue(session.clientId(), Math.max(from, sentUpTo)), admin.backlog(session, from));
    }

    private LongFunction<Stream<QueuedMessage>> inFlight(SessionInfo session) {
        Optional<ConnectionInfo> connection = connection(session);
        if (!session.durable() && connection.filter(open -> open.inFlight() > 0).isPresent()) {
            throw new ApiError(
                    501,
                    "NOT_IMPLEMENTED",
                    "a transient session's messages are not kept once they are sent; inflight_cnt counts them");
        }
        long sentUpTo = sentUpTo(session, connection);
        return from -> admin.queue(session.clientId(), from).takeWhile(message -> message.position() < sentUpTo);
    }

    private long sentUpTo(SessionInfo session, Optional<ConnectionInfo> connection) {
        return connection.map(ConnectionInfo::sentUpTo).orElseGet(() -> admin.sentEarlier(session.clientId()));
    }

    private Optional<ConnectionInfo> connection(SessionInfo session) {
        if (session.connected() && !session.node().equals(admin.node())) {
            throw new ApiError(
                    501,
                    "NOT_IMPLEMENTED",
                    "only the client's node, " + Text.quote(session.node()) + ", knows what it has been sent");
        }
        return Optional.ofNullable(admin.connections(List.of(session)).get(session.clientId()));
    }

    /** A position names the last message of the page before. */
    private static JsonNode page(Call call, LongFunction<Stream<QueuedMessage>> listFrom) {
        String encoding = call.choice("payload", "base64", "plain", "none").orElse("base64");
        long payloadBytesLeft =
                call.query("max_payload_bytes").map(PendingMessageApi::size).orElse(1L << 20);
        int limit = Paging.limit(call);
        String after = call.query("position").orElse("none");
        long from = after.equals("none")
                ? 0
                : after.equals(END)
                        ? Long.MAX_VALUE / 2
                        : Call.parseNumber("position", after, 0, Long.MAX_VALUE / 2) + 1;
        Iterator<QueuedMessage> messages = listFrom.apply(from).iterator();
        JsonRows rows = call.rows();
        String position = END;
        while (rows.array().size() < limit && messages.hasNext()) {
            QueuedMessage next = messages.next();
            byte[] payload =
                    encoding.equals("none") ? Bytes.NONE : next.message().payload();
            payloadBytesLeft -= payload.length;
            boolean first = rows.array().isEmpty();
            if ((payloadBytesLeft < 0 && !first) || !rows.tryAdd(write(next, encoding, payload), Long.MAX_VALUE)) {
                if (first) {
                    throw ApiError.badRequest("a payload is too large for this heap; ask with payload=none");
                }
                break;
            }
            position = messages.hasNext() ? Long.toString(next.position()) : END;
        }
        ObjectNode json = Json.object().set("data", rows.array());
        json.putObject("meta")
                .put(
                        "start",
                        listFrom.apply(0)
                                .findFirst()
                                .map(oldest -> Long.toString(oldest.position()))
                                .orElse("none"))
                .put("position", position);
        return json;
    }

    private static long size(String text) {
        try {
            return SettingType.size(text);
        } catch (IllegalArgumentException e) {
            throw ApiError.badRequest("max_payload_bytes " + e.getMessage());
        }
    }

    private static ObjectNode write(QueuedMessage queued, String encoding, byte[] payload) {
        ObjectNode json = Json.object()
                .put("msgid", "%032X".formatted(queued.position()))
                .put("topic", queued.message().topic())
                .put("qos", queued.message().qos());
        return switch (encoding) {
            case "base64" -> json.put("payload", payload);
            case "plain" -> json.put("payload", new String(payload, UTF_8));
            default -> json;
        };
    }
}
