package dev.nightjar.connectors;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.nightjar.api.Feed;
import dev.nightjar.api.Message;
import dev.nightjar.api.ReasonCode;
import io.cloudevents.CloudEvent;
import io.cloudevents.CloudEventData;
import io.cloudevents.core.builder.CloudEventBuilder;
import io.cloudevents.core.data.BytesCloudEventData;
import io.cloudevents.jackson.JsonCloudEventData;
import java.net.URI;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Optional;

/**
 * Maps queue entries to CloudEvents in Azure Event Grid's schema.
 *
 * @param feedId the route's session, which appears as the publisher of resent dead letters
 * @param asBytes whether the data will be an HTTP body, rather than part of a JSON event
 */
record CloudEventMapper(String feedId, URI source, List<Enrichment> enrichments, boolean asBytes) {
    private static final String PUBLISHED = "MQTT.EventPublished";
    private static final String SESSION_EVENT = "Microsoft.EventGrid.MQTTClientSession";
    private static final String CLIENT_ID = "mqttclientid";
    private static final String IDENTITY = "mqttidentity";

    CloudEvent toEvent(Feed.Entry entry) {
        Message message = entry.message();
        Optional<CloudEvent> embedded =
                EmbeddedCloudEvents.parse(message, asBytes).map(CloudEventBuilder::build);
        if (embedded.isPresent() && entry.clientId().equals(feedId)) {
            return embedded.get();
        }
        CloudEventBuilder event = message.topic().equals(Feed.CLIENT_EVENTS)
                ? lifecycle(entry)
                : embedded.filter(claimed -> !impersonatesBroker(claimed))
                        .map(claimed -> passedThrough(claimed, entry))
                        .orElseGet(() -> published(entry));
        for (Enrichment enrichment : enrichments) {
            Object value = enrichment.valueFor(entry);
            if (value instanceof Integer number) {
                event.withExtension(enrichment.name(), number);
            } else {
                event.withExtension(enrichment.name(), value.toString());
            }
        }
        return event.build();
    }

    /** Such an event is wrapped as the data of an ordinary one, so that it cannot be mistaken for the broker's. */
    private boolean impersonatesBroker(CloudEvent event) {
        String type = event.getType().strip();
        return event.getSource().toString().equalsIgnoreCase(source.toString())
                || type.equalsIgnoreCase(PUBLISHED)
                || type.regionMatches(true, 0, SESSION_EVENT, 0, SESSION_EVENT.length());
    }

    private static CloudEventBuilder passedThrough(CloudEvent event, Feed.Entry entry) {
        CloudEventBuilder builder = CloudEventBuilder.v1(event).withExtension(CLIENT_ID, entry.clientId());
        return entry.identity() == null
                ? builder.withoutExtension(IDENTITY)
                : builder.withExtension(IDENTITY, entry.identity());
    }

    private CloudEventBuilder newEvent(Feed.Entry entry, String type, String subject) {
        return CloudEventBuilder.v1()
                .withId(entry.id())
                .withSource(source)
                .withType(type)
                .withSubject(subject)
                .withTime(entry.time().atOffset(ZoneOffset.UTC));
    }

    private CloudEventBuilder published(Feed.Entry entry) {
        Message message = entry.message();
        CloudEventData data = asBytes ? BytesCloudEventData.wrap(message.payload()) : EventData.of(message);
        String defaultType = data instanceof JsonCloudEventData
                ? "application/json"
                : asBytes && message.utf8() ? "text/plain; charset=utf-8" : "application/octet-stream";
        return newEvent(entry, PUBLISHED, message.topic())
                .withData(EventData.contentType(message).orElse(defaultType), data);
    }

    private CloudEventBuilder lifecycle(Feed.Entry entry) {
        Message message = entry.message();
        String name = Enrichment.authenticationName(entry);
        boolean connected = Enrichment.userProperty(message, "event").equals("connected");
        ObjectNode data = JsonNodeFactory.instance
                .objectNode()
                .put("namespaceName", source.toString())
                .put("clientAuthenticationName", name)
                .put("clientSessionName", entry.clientId())
                .put("sequenceNumber", Long.parseLong(Enrichment.userProperty(message, "sequence")));
        String address = Enrichment.userProperty(message, "address");
        if (!address.isEmpty()) { // An earlier release may have queued the event.
            data.put("clientAddress", address)
                    .put("clientPort", Integer.parseInt(Enrichment.userProperty(message, "port")));
        }
        if (!connected) {
            data.put(
                    "disconnectionReason",
                    disconnectionReason(
                            ReasonCode.valueOf(Enrichment.userProperty(message, "reason")),
                            Enrichment.userProperty(message, "by").equals("broker")));
        }
        return newEvent(
                        entry,
                        SESSION_EVENT + (connected ? "Connected" : "Disconnected"),
                        "clients/" + name + "/sessions/" + entry.clientId())
                .withData("application/json", JsonCloudEventData.wrap(data));
    }

    private static String disconnectionReason(ReasonCode reason, boolean byBroker) {
        if (!byBroker) {
            return reason == ReasonCode.UNSPECIFIED_ERROR ? "ConnectionLost" : "ClientInitiatedDisconnect";
        }
        return switch (reason) {
            case SESSION_TAKEN_OVER -> "SessionTakenOver";
            case KEEP_ALIVE_TIMEOUT -> "ConnectionLost";
            case QUOTA_EXCEEDED -> "QuotaExceeded";
            case NOT_AUTHORIZED -> "ClientAuthorizationError";
            case MAXIMUM_CONNECT_TIME, BAD_USER_NAME_OR_PASSWORD, BAD_AUTHENTICATION_METHOD ->
                "ClientAuthenticationError";
            case ADMINISTRATIVE_ACTION, SERVER_SHUTTING_DOWN -> "ServerInitiatedDisconnect";
            case UNSPECIFIED_ERROR, SERVER_BUSY, SERVER_UNAVAILABLE -> "ServerError";
            default -> "ClientError";
        };
    }
}
