package dev.nightjar.server;

import static java.util.Objects.requireNonNull;

import dev.nightjar.Bridge;
import dev.nightjar.NightjarBuilder;
import dev.nightjar.bridge.BridgeTopic;
import dev.nightjar.server.config.BridgeKeys;
import dev.nightjar.server.config.Section;
import dev.nightjar.server.tls.ClientTls;
import dev.nightjar.server.tls.ServerTls;
import io.netty.handler.ssl.SslContext;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Turns a {@code [[bridge]]} table into a bridge. */
final class BridgeAssembly {
    private static final Map<String, Integer> LEVELS = Map.of("5", 5, "3.1.1", 4, "3.1", 3);

    private BridgeAssembly() {}

    static void add(Section section, NightjarBuilder builder) {
        List<BridgeTopic> topics = section.tables().stream()
                .map(topic -> topic.make(() -> topic(topic)))
                .toList();
        if (topics.isEmpty()) {
            throw section.mistake("needs at least one [[bridge.topic]]");
        }
        section.make(() -> builder.bridge(bridge(section, topics)));
    }

    private static Bridge bridge(Section section, List<BridgeTopic> topics) {
        Bridge bridge = Bridge.to(
                        section.get(BridgeKeys.NAME),
                        section.get(BridgeKeys.ADDRESS).toArray(String[]::new))
                .protocolLevel(requireNonNull(LEVELS.get(section.get(BridgeKeys.VERSION))))
                .reportsRemotely(section.get(BridgeKeys.REPORT_REMOTELY))
                .retains(section.get(BridgeKeys.RETAIN))
                .cleanSession(section.get(BridgeKeys.CLEAN_SESSION))
                .bridgeBit(section.get(BridgeKeys.BRIDGE_BIT));
        topics.forEach(bridge::topic);
        section.use(BridgeKeys.CLIENT_ID, bridge::clientId);
        section.use(BridgeKeys.USERNAME, bridge::username);
        section.use(BridgeKeys.PASSWORD, bridge::password);
        section.use(BridgeKeys.STATE_TOPIC, bridge::stateTopic);
        section.use(BridgeKeys.KEEP_ALIVE, seconds -> bridge.keepAliveSeconds(Assembly.saturated(seconds)));
        section.use(BridgeKeys.LONGEST_RETRY, seconds -> bridge.longestRetrySeconds(Assembly.saturated(seconds)));
        section.use(BridgeKeys.SERVER_NAME, bridge::serverName);
        return BridgeKeys.FOR_TLS.stream().anyMatch(section::isGiven) ? bridge.tls(tls(section)) : bridge;
    }

    private static SslContext tls(Section section) {
        if (section.has(BridgeKeys.CA) && section.has(BridgeKeys.PINNED_CERTIFICATE)) {
            throw section.mistake(BridgeKeys.CA, "has no effect beside pinned_certificate; remove one of them");
        }
        ClientTls tls = new ClientTls()
                .authorities(section.find(BridgeKeys.CA).orElse(null))
                .verifiesName(section.get(BridgeKeys.VERIFY_NAME))
                .versions(ServerTls.versionsFrom(section.get(BridgeKeys.TLS_MIN_VERSION)))
                .showing(
                        section.find(BridgeKeys.CERTIFICATE).orElse(null),
                        section.find(BridgeKeys.KEY).orElse(null),
                        section.find(BridgeKeys.KEY_PASSWORD).orElse(""));
        section.use(BridgeKeys.PINNED_CERTIFICATE, tls::pin);
        section.use(BridgeKeys.ALPN, tls::alpn);
        return tls.build();
    }

    private static BridgeTopic topic(Section section) {
        String local = section.get(BridgeKeys.LOCAL_PREFIX);
        String remote = section.get(BridgeKeys.REMOTE_PREFIX);
        // Two prefixes alone rename one topic.
        String pattern = local.isEmpty() || remote.isEmpty()
                ? section.get(BridgeKeys.PATTERN)
                : section.find(BridgeKeys.PATTERN).orElse("");
        return new BridgeTopic(
                BridgeTopic.Direction.valueOf(section.get(BridgeKeys.DIRECTION).toUpperCase(Locale.ROOT)),
                pattern,
                Assembly.saturated(section.get(BridgeKeys.QOS)),
                local,
                remote);
    }
}
