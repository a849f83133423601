package dev.nightjar.server.api;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.nightjar.Nightjar;
import dev.nightjar.admin.ConnectionInfo;
import dev.nightjar.admin.Departure;
import dev.nightjar.admin.SessionInfo;
import dev.nightjar.api.Discard;
import dev.nightjar.api.Limit;
import dev.nightjar.server.http.Json;
import dev.nightjar.server.util.EnumNames;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** A session in EMQX's shape, and what Nightjar adds to it. */
final class ClientJson {
    private static final ConnectionInfo AWAY = new ConnectionInfo(0, 0, 0, 0, 0, 0, 0, 0, 0, 0);

    private final Nightjar broker;

    ClientJson(Nightjar broker) {
        this.broker = broker;
    }

    Stream<ObjectNode> write(List<SessionInfo> sessions) {
        Map<String, ConnectionInfo> connections = broker.admin().connections(sessions);
        return sessions.stream().map(session -> write(session, connections.getOrDefault(session.clientId(), AWAY)));
    }

    private ObjectNode write(SessionInfo session, ConnectionInfo connection) {
        Map<Discard, Long> discards = broker.discards(session.clientId());
        long unacknowledged = session.durable() ? connection.inFlight() : 0;
        ObjectNode json = Json.object()
                .put("clientid", session.clientId())
                .put("identity", session.identity())
                .put("node", session.node())
                .put("connected", session.connected())
                .put("durable", session.durable())
                .put("created_at", Json.time(session.createdAtMillis()))
                .put("connected_at", Json.time(session.connectedAtMillis()))
                .put("expiry_interval", session.expirySeconds())
                .put("subscriptions_cnt", session.subscriptions())
                .put("inflight_cnt", connection.inFlight())
                .put("inflight_max", session.receiveMaximum())
                .put("mqueue_len", Math.max(0, session.queued() - unacknowledged) + connection.backlog())
                .put("mqueue_bytes", session.queuedBytes())
                .put("mqueue_max", broker.limit(Limit.QUEUED_MESSAGES_PER_SESSION))
                .put(
                        "mqueue_dropped",
                        discards.values().stream().mapToLong(Long::longValue).sum())
                .put("awaiting_rel_cnt", connection.awaitingRelease())
                .put("recv_msg", connection.receivedMessages())
                .put("recv_pkt", connection.receivedPackets())
                .put("recv_oct", connection.receivedBytes())
                .put("send_msg", connection.sentMessages())
                .put("send_pkt", connection.sentPackets())
                .put("send_oct", connection.sentBytes())
                .set("discards", discards(discards));
        if (!session.connected()) {
            json.put("disconnected_at", Json.time(session.disconnectedAtMillis()));
        }
        Optional.ofNullable(session.visit())
                .ifPresent(visit -> json.put("username", visit.username())
                        .put("ip_address", visit.address().getHostString())
                        .put("port", visit.address().getPort())
                        .put("proto_name", visit.protocolLevel() == 3 ? "MQIsdp" : "MQTT")
                        .put("proto_ver", visit.protocolLevel())
                        .put("keepalive", visit.keepAliveSeconds())
                        .put("clean_start", visit.cleanStart())
                        .put("is_bridge", visit.bridge()));
        Optional.ofNullable(session.departure()).ifPresent(departure -> json.set("last_disconnect", write(departure)));
        return json;
    }

    static ObjectNode write(Departure departure) {
        return Json.object()
                .put("reason_code", departure.reason().code())
                .put("reason", EnumNames.of(departure.reason()))
                .put("by", departure.byBroker() ? "broker" : "client")
                .put("cause", departure.cause());
    }

    static ObjectNode discards(Map<Discard, Long> counts) {
        ObjectNode json = Json.object();
        Stream.of(Discard.values()).forEach(cause -> json.put(EnumNames.of(cause), counts.getOrDefault(cause, 0L)));
        return json;
    }
}
