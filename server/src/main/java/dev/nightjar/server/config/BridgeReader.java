package dev.nightjar.server.config;

import static java.util.Objects.requireNonNull;

import dev.nightjar.Bridge;
import dev.nightjar.NightjarBuilder;
import dev.nightjar.bridge.BridgeTopic;
import dev.nightjar.server.tls.ClientTls;
import io.netty.handler.ssl.SslContext;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Turns a {@code [[bridge]]} table into a bridge. */
final class BridgeReader {
    private static final Map<String, Integer> LEVELS = Map.of("5", 5, "3.1.1", 4, "3.1", 3);

    private BridgeReader() {}

    static void add(Section section, NightjarBuilder builder) {
        section.build(() -> builder.bridge(read(section)));
    }

    static Bridge read(Section section) {
        List<BridgeTopic> topics = section.tables().stream()
                .map(topic -> topic.build(() -> topic(topic)))
                .toList();
        if (topics.isEmpty()) {
            throw section.error("needs at least one [[bridge.topic]]");
        }
        return section.build(() -> bridge(section, topics));
    }

    private static Bridge bridge(Section section, List<BridgeTopic> topics) {
        String[] addresses = section.get(BridgeKeys.ADDRESS).toArray(String[]::new);
        Bridge bridge = Bridge.to(section.get(BridgeKeys.NAME), addresses)
                .protocolLevel(requireNonNull(LEVELS.get(section.get(BridgeKeys.VERSION))))
                .reportsRemotely(section.get(BridgeKeys.REPORT_REMOTELY))
                .retains(section.get(BridgeKeys.RETAIN))
                .cleanSession(section.get(BridgeKeys.CLEAN_SESSION))
                .bridgeBit(section.get(BridgeKeys.BRIDGE_BIT))
                .paused(section.get(BridgeKeys.PAUSED))
                .description(section.toJson());
        topics.forEach(bridge::topic);
        section.map(BridgeKeys.CLIENT_ID, bridge::clientId);
        section.map(BridgeKeys.USERNAME, bridge::username);
        section.map(BridgeKeys.PASSWORD, bridge::password);
        section.map(BridgeKeys.STATE_TOPIC, bridge::stateTopic);
        section.mapInt(BridgeKeys.KEEP_ALIVE, bridge::keepAliveSeconds);
        section.mapInt(BridgeKeys.LONGEST_RETRY, bridge::longestRetrySeconds);
        section.map(BridgeKeys.SERVER_NAME, bridge::serverName);
        return BridgeKeys.FOR_TLS.stream().anyMatch(section::isExplicit) ? bridge.tls(tls(section)) : bridge;
    }

    static SslContext tls(Section section) {
        if (section.has(BridgeKeys.CA) && section.has(BridgeKeys.PINNED_CERTIFICATE)) {
            throw section.error(BridgeKeys.CA, "has no effect beside pinned_certificate; remove one of them");
        }
        String password = section.find(BridgeKeys.KEY_PASSWORD).orElse("");
        ClientTls tls = new ClientTls()
                .authorities(section.orNull(BridgeKeys.CA))
                .verifiesName(section.get(BridgeKeys.VERIFY_NAME))
                .minVersion(section.get(BridgeKeys.TLS_MIN_VERSION))
                .clientCertificate(section.orNull(BridgeKeys.CERTIFICATE), section.orNull(BridgeKeys.KEY), password);
        section.map(BridgeKeys.PINNED_CERTIFICATE, tls::pin);
        section.map(BridgeKeys.ALPN, tls::alpn);
        return tls.build();
    }

    private static BridgeTopic topic(Section section) {
        String local = section.get(BridgeKeys.LOCAL_PREFIX);
        String remote = section.get(BridgeKeys.REMOTE_PREFIX);
        // With both prefixes the pattern may be left out, which maps a single topic.
        String pattern = local.isEmpty() || remote.isEmpty()
                ? section.get(BridgeKeys.PATTERN)
                : section.find(BridgeKeys.PATTERN).orElse("");
        var direction =
                BridgeTopic.Direction.valueOf(section.get(BridgeKeys.DIRECTION).toUpperCase(Locale.ROOT));
        int qos = section.mapInt(BridgeKeys.QOS, value -> value).orElseThrow();
        return new BridgeTopic(direction, pattern, qos, local, remote);
    }
}
