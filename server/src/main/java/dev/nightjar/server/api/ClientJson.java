package dev.nightjar.server.api;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import dev.nightjar.Nightjar;
import dev.nightjar.admin.ConnectionInfo;
import dev.nightjar.admin.Departure;
import dev.nightjar.admin.SessionInfo;
import dev.nightjar.admin.Visit;
import dev.nightjar.api.Discard;
import dev.nightjar.api.Limit;
import dev.nightjar.api.ReasonCode;
import dev.nightjar.server.util.EnumNames;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A session in the JSON of EMQX's client list, with some fields that Nightjar adds. */
record ClientJson(
        String clientid,
        @Nullable String identity,
        String node,
        boolean connected,
        boolean durable,
        Instant createdAt,
        Instant connectedAt,
        @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable Instant disconnectedAt,
        long expiryInterval,
        int subscriptionsCnt,
        int inflightMax,
        @JsonUnwrapped Queue queue,
        @JsonUnwrapped Traffic traffic,
        @JsonUnwrapped @Nullable Connect connect,
        @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable Disconnect lastDisconnect) {
    private static final ConnectionInfo NO_CONNECTION = new ConnectionInfo(0, 0, 0, 0, 0, 0, 0, 0, 0, 0);

    record Queue(long mqueueLen, long mqueueBytes, long mqueueMax, long mqueueDropped, Map<String, Long> discards) {}

    record Traffic(
            int inflightCnt,
            int awaitingRelCnt,
            long recvMsg,
            long recvPkt,
            long recvOct,
            long sendMsg,
            long sendPkt,
            long sendOct) {}

    record Connect(
            @Nullable String username,
            String ipAddress,
            int port,
            String protoName,
            int protoVer,
            int keepalive,
            boolean cleanStart,
            boolean isBridge) {}

    record Disconnect(int reasonCode, ReasonCode reason, String by, String cause) {}

    static Stream<ClientJson> of(Nightjar broker, List<SessionInfo> sessions) {
        Map<String, ConnectionInfo> connections = broker.admin().connections(sessions);
        return sessions.stream()
                .map(each -> of(broker, each, connections.getOrDefault(each.clientId(), NO_CONNECTION)));
    }

    private static ClientJson of(Nightjar broker, SessionInfo session, ConnectionInfo connection) {
        Map<String, Long> discards = discards(broker.discards(session.clientId()));
        long dropped = discards.values().stream().mapToLong(Long::longValue).sum();
        long unacknowledged = session.durable() ? connection.inFlight() : 0;
        long waiting = Math.max(0, session.queued() - unacknowledged) + connection.backlog();
        long maxQueued = broker.limit(Limit.QUEUED_MESSAGES_PER_SESSION);
        return new ClientJson(
                session.clientId(),
                session.identity(),
                session.node(),
                session.connected(),
                session.durable(),
                Instant.ofEpochMilli(session.createdAtMillis()),
                Instant.ofEpochMilli(session.connectedAtMillis()),
                session.connected() ? null : Instant.ofEpochMilli(session.disconnectedAtMillis()),
                session.expirySeconds(),
                session.subscriptions(),
                session.receiveMaximum(),
                new Queue(waiting, session.queuedBytes(), maxQueued, dropped, discards),
                traffic(connection),
                session.visit() == null ? null : connect(session.visit()),
                session.departure() == null ? null : disconnect(session.departure()));
    }

    private static Traffic traffic(ConnectionInfo connection) {
        return new Traffic(
                connection.inFlight(),
                connection.awaitingRelease(),
                connection.receivedMessages(),
                connection.receivedPackets(),
                connection.receivedBytes(),
                connection.sentMessages(),
                connection.sentPackets(),
                connection.sentBytes());
    }

    private static Connect connect(Visit info) {
        return new Connect(
                info.username(),
                info.address().getHostString(),
                info.address().getPort(),
                info.protocolLevel() == 3 ? "MQIsdp" : "MQTT",
                info.protocolLevel(),
                info.keepAliveSeconds(),
                info.cleanStart(),
                info.bridge());
    }

    private static Disconnect disconnect(Departure info) {
        return new Disconnect(info.reason().code(), info.reason(), info.byBroker() ? "broker" : "client", info.cause());
    }

    /** Lists every cause, including those that have not occurred. */
    static Map<String, Long> discards(Map<Discard, Long> counts) {
        var byCause = new LinkedHashMap<String, Long>();
        Stream.of(Discard.values()).forEach(cause -> byCause.put(EnumNames.of(cause), counts.getOrDefault(cause, 0L)));
        return byCause;
    }
}
