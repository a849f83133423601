package dev.nightjar.server.api;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.nightjar.Admin;
import dev.nightjar.admin.ConnectionInfo;
import dev.nightjar.admin.QueuedMessage;
import dev.nightjar.admin.SessionInfo;
import dev.nightjar.api.Message;
import dev.nightjar.server.http.ApiError;
import dev.nightjar.server.http.Call;
import dev.nightjar.server.http.JsonRows;
import dev.nightjar.server.http.Operations;
import dev.nightjar.server.util.ByteSize;
import dev.nightjar.util.Text;
import java.util.Base64;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.function.LongFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** EMQX's lists of a client's queued and in-flight messages. */
record PendingMessageApi(Admin admin, ClientApi clients) {
    private static final String END = "end_of_data";

    record Page(JsonRows data, Meta meta) {}

    record Meta(String start, String position) {}

    @JsonInclude(JsonInclude.Include.NON_NULL)
    record PendingJson(
            String msgid, String topic, int qos, @Nullable String payload) {}

    void addTo(Operations api) {
        api.view(ClientApi.ONE + "/mqueue_messages", call -> page(call, waiting(clients.find(call))));
        api.view(ClientApi.ONE + "/inflight_messages", call -> page(call, inFlight(clients.find(call))));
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

    /** The parameter {@code position} names the last message of the previous page. */
    private static Page page(Call call, LongFunction<Stream<QueuedMessage>> listFrom) {
        String encoding = call.choice("payload", "base64", "plain", "none").orElse("base64");
        long payloadBytesLeft =
                call.query("max_payload_bytes").map(PendingMessageApi::size).orElse(1L << 20);
        int limit = Paging.limit(call);
        String after = call.query("position").orElse("none");
        long from = switch (after) {
            case "none" -> 0;
            case END -> Long.MAX_VALUE / 2;
            default -> Call.parseNumber("position", after, 0, Long.MAX_VALUE / 2) + 1;
        };
        Iterator<QueuedMessage> messages = listFrom.apply(from).iterator();
        JsonRows rows = call.rows();
        String position = END;
        while (rows.size() < limit && messages.hasNext()) {
            QueuedMessage next = messages.next();
            byte[] payload =
                    encoding.equals("none") ? new byte[0] : next.message().payload();
            payloadBytesLeft -= payload.length;
            boolean first = rows.size() == 0;
            if ((payloadBytesLeft < 0 && !first) || !rows.tryAdd(toJson(next, encoding, payload), Long.MAX_VALUE)) {
                if (first) {
                    throw ApiError.badRequest("a payload is too large for this heap; ask with payload=none");
                }
                break;
            }
            position = messages.hasNext() ? Long.toString(next.position()) : END;
        }
        Optional<String> start = listFrom.apply(0).findFirst().map(oldest -> Long.toString(oldest.position()));
        return new Page(rows, new Meta(start.orElse("none"), position));
    }

    private static long size(String text) {
        try {
            return ByteSize.parse(text);
        } catch (IllegalArgumentException e) {
            throw ApiError.badRequest("max_payload_bytes " + e.getMessage());
        }
    }

    private static PendingJson toJson(QueuedMessage queued, String encoding, byte[] payload) {
        String text = switch (encoding) {
            case "base64" -> Base64.getEncoder().encodeToString(payload);
            case "plain" -> new String(payload, UTF_8);
            default -> null;
        };
        Message message = queued.message();
        return new PendingJson("%032X".formatted(queued.position()), message.topic(), message.qos(), text);
    }
}
