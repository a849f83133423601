package dev.nightjar.internal.state;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.nightjar.admin.Departure;
import dev.nightjar.admin.Visit;
import dev.nightjar.api.ReasonCode;
import dev.nightjar.internal.origin.SessionKind;
import dev.nightjar.mqtt.codec.Bytes;
import dev.nightjar.mqtt.codec.MessageView;
import dev.nightjar.mqtt.codec.Version;
import dev.nightjar.mqtt.topic.Levels;
import java.util.HexFormat;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The messages that say that a client has connected or disconnected, with the topics and the JSON of EMQX. */
final class Presence {
    static final Publisher BROKER =
            new Publisher(SessionKind.IN_PROCESS.clientId("broker/"), SessionKind.IN_PROCESS, null, null, Map.of());

    private static final String PREFIX = "$SYS/brokers/";
    private static final Pattern MATCHING_FILTERS = Pattern.compile(
            "\\$SYS/(#|(\\+|brokers)/(#|[^/]+/(#|(\\+|clients)/(#|[^/]+/(#|(\\+|connected|disconnected)(/#)?)))))");
    private static final int LONGEST_LEVEL = 10_000;

    private Presence() {}

    /** Tells whether a filter, without any share name, can match a presence topic. */
    static boolean isWantedBy(String filter) {
        return Levels.isSystem(filter) && MATCHING_FILTERS.matcher(filter).matches();
    }

    static byte[] connected(SessionState session, Visit visit, long expirySeconds, long wallMillis) {
        return toRecord(
                session,
                visit,
                "connected",
                wallMillis,
                "\"keepalive\":" + visit.keepAliveSeconds() + ",\"clean_start\":" + visit.cleanStart()
                        + ",\"expiry_interval\":" + expirySeconds);
    }

    static byte[] disconnected(SessionState session, Visit visit, Departure departure, long wallMillis) {
        return toRecord(
                session,
                visit,
                "disconnected",
                wallMillis,
                "\"reason\":" + quote(reason(departure)) + ",\"disconnected_at\":" + session.disconnectedAtWallMillis);
    }

    /** Uses EMQX's word where it has one, and otherwise the name of the reason code. */
    private static String reason(Departure departure) {
        if (!departure.byBroker()) {
            return departure.reason() == ReasonCode.UNSPECIFIED_ERROR ? "tcp_closed" : "normal";
        }
        return switch (departure.reason()) {
            case SESSION_TAKEN_OVER -> "takenover";
            case KEEP_ALIVE_TIMEOUT -> "keepalive_timeout";
            case ADMINISTRATIVE_ACTION -> "kicked";
            default -> departure.reason().name().toLowerCase(Locale.ROOT);
        };
    }

    private static byte[] toRecord(SessionState session, Visit visit, String event, long wallMillis, String fields) {
        String json = "{\"clientid\":" + quote(session.id)
                + ",\"username\":" + quote(session.identity != null ? session.identity : visit.username())
                + ",\"ipaddress\":" + quote(visit.address().getHostString())
                + ",\"sockport\":" + visit.listenerPort()
                + ",\"proto_ver\":" + visit.protocolLevel()
                + ",\"proto_name\":" + quote(visit.protocolLevel() == Version.V3_1.level() ? "MQIsdp" : "MQTT")
                + ",\"connected_at\":" + session.connectNumber / SessionState.CONNECT_NUMBERS_PER_MILLI
                + "," + fields
                + ",\"ts\":" + wallMillis + "}";
        String node = visit.node().isEmpty() ? "unknown" : visit.node();
        String topic = PREFIX + level(node) + "/clients/" + level(session.id) + "/" + event;
        return MessageView.of(topic, 1, false, Bytes.NONE, json.getBytes(UTF_8)).record();
    }

    /** Escapes a name so that it fills exactly one level, and cannot pass for another client's. */
    private static String level(String name) {
        String escaped =
                name.replace("%", "%25").replace("/", "%2F").replace("+", "%2B").replace("#", "%23");
        return escaped.length() <= LONGEST_LEVEL ? escaped : escaped.substring(0, LONGEST_LEVEL) + "%";
    }

    /** The library has no JSON writer among its dependencies. */
    private static String quote(@Nullable String text) {
        if (text == null) {
            return "null";
        }
        var quoted = new StringBuilder("\"");
        text.chars().forEach(character -> {
            if (character < ' ' || character == '"' || character == '\\') {
                quoted.append("\\u").append(HexFormat.of().toHexDigits((char) character));
            } else {
                quoted.append((char) character);
            }
        });
        return quoted.append('"').toString();
    }
}
