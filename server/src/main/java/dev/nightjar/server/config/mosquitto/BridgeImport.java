package dev.nightjar.server.config.mosquitto;

import dev.nightjar.server.config.BridgeKeys;
import dev.nightjar.server.config.mosquitto.Directives.Directive;
import dev.nightjar.util.Text;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Converts one {@code connection} block into a bridge. */
record BridgeImport(Directives block, TomlWriter toml, BiConsumer<Directive, String> note) {
    private static final Pattern WORD = Pattern.compile("\"[^\"]*\"|\\S+");
    private static final Map<String, String> VERSIONS = Map.of("mqttv31", "3.1", "mqttv311", "3.1.1", "mqttv50", "5");

    /** Directives that affect neither whether the bridge can connect nor whom it trusts. */
    private static final Pattern HARMLESS = Pattern.compile(
            "local_.*|round_robin|start_type|idle_timeout|threshold|bridge_(attempt_unsubscribe|max_topic_alias|receive_maximum|reload_type|session_expiry_interval|tcp_.*)");

    private static final Pattern MATCHES_DEFAULT = Pattern.compile(
            "(local_cleansession|round_robin|bridge_require_ocsp|bridge_attempt_unsubscribe|bridge_max_packet_size) (false|0)|start_type automatic");

    void convert() {
        Directive head = block.take("connection").orElseThrow();
        toml.table(BridgeKeys.TABLE);
        toml.set(BridgeKeys.NAME, head.word());
        convertAddresses(head);
        toml.set(
                BridgeKeys.VERSION,
                block.take("bridge_protocol_version").map(BridgeImport::version).orElse("3.1.1"));
        toml.set(
                BridgeKeys.CLIENT_ID,
                block.take("remote_clientid").map(Directive::value).orElseGet(() -> defaultClientId(head)));
        block.take("remote_username").ifPresent(user -> toml.set(BridgeKeys.USERNAME, user.value()));
        block.take("remote_password").ifPresent(password -> toml.set(BridgeKeys.PASSWORD, password.value()));
        block.take("keepalive_interval")
                .ifPresent(interval -> toml.set(BridgeKeys.KEEP_ALIVE, Math.max(5, interval.number())));
        block.take("restart_timeout").ifPresent(times -> {
            String longest = times.words().stream().limit(2).reduce("", (base, cap) -> cap);
            toml.set(
                    BridgeKeys.LONGEST_RETRY,
                    Math.max(1, times.part(times.name(), longest).number()));
        });
        block.take("notification_topic").ifPresent(topic -> toml.set(BridgeKeys.STATE_TOPIC, topic.value()));
        boolean isSilent = block.isOff("notifications");
        if (block.takeSwitch("notifications_local_only") || isSilent) {
            toml.set(BridgeKeys.REPORT_REMOTELY, false);
        }
        if (block.takeSwitch("cleansession")) {
            toml.set(BridgeKeys.CLEAN_SESSION, true);
        }
        if (block.isOff("try_private")) {
            toml.set(BridgeKeys.BRIDGE_BIT, false);
        }
        if (block.isOff("bridge_outgoing_retain")) {
            toml.set(BridgeKeys.RETAIN, false);
        }
        block.takeAll("topic").forEach(this::convertTopic);
        block.untaken().forEach(this::leaveOut);
    }

    /** Returns Mosquitto's default, because the remote broker's sessions and access rules may depend on it. */
    private static String defaultClientId(Directive head) {
        try {
            return InetAddress.getLocalHost().getHostName() + "." + head.word();
        } catch (UnknownHostException e) {
            throw head.line()
                    .error(
                            "this machine's name, which begins the bridge's client id, is not known; give it a remote_clientid");
        }
    }

    private void leaveOut(Directive directive) {
        String setting = directive.name() + " " + directive.word();
        if (MATCHES_DEFAULT.matcher(setting).matches()) {
            return;
        }
        if (!HARMLESS.matcher(directive.name()).matches() || setting.equals("start_type manual")) {
            throw directive.unsupported("without it the bridge might not connect, or not as safely");
        }
        note.accept(directive, "not carried over");
    }

    private static String version(Directive directive) {
        return Optional.ofNullable(VERSIONS.get(directive.word()))
                .orElseThrow(() -> directive.line().error("the version must be mqttv31, mqttv311 or mqttv50"));
    }

    private void convertAddresses(Directive head) {
        boolean trustsSystem = block.takeSwitch("bridge_tls_use_os_certs");
        // Nightjar takes one file or directory, so a second stays untaken and stops the import.
        Optional<Directive> authorities = block.take("bridge_cafile").or(() -> block.take("bridge_capath"));
        if (trustsSystem && authorities.isPresent()) {
            throw authorities.get().unsupported("a bridge trusts either the system's authorities or its own");
        }
        boolean tls = trustsSystem || authorities.isPresent();
        Directive addresses = block.take("address")
                .filter(directive -> !directive.words().isEmpty())
                .orElseThrow(() -> head.line().error("this bridge has no address"));
        Stream<String> urls = addresses.words().stream().map(each -> (tls ? "mqtts://" : "mqtt://") + withPort(each));
        toml.set(BridgeKeys.ADDRESS, urls.toList());
        authorities.ifPresent(file -> toml.set(BridgeKeys.CA, file.path()));
        // Without authorities Mosquitto uses no TLS, and ignores these.
        TomlWriter settings = tls ? toml : new TomlWriter();
        block.take("bridge_certfile").ifPresent(file -> settings.set(BridgeKeys.CERTIFICATE, file.path()));
        block.take("bridge_keyfile").ifPresent(file -> settings.set(BridgeKeys.KEY, file.path()));
        block.take("bridge_alpn").ifPresent(protocol -> settings.set(BridgeKeys.ALPN, List.of(protocol.value())));
        block.take("bridge_tls_version")
                .filter(version -> version.word().equals("tlsv1.3"))
                .ifPresent(version -> settings.set(BridgeKeys.TLS_MIN_VERSION, "1.3"));
        if (block.takeSwitch("bridge_insecure")) {
            settings.set(BridgeKeys.VERIFY_NAME, false);
        }
    }

    /** Mosquitto takes what follows the last colon for the port, so an IPv6 address has no brackets there. */
    private static String withPort(String address) {
        int colon = address.lastIndexOf(':');
        String host = colon < 0 ? address : address.substring(0, colon);
        return (host.contains(":") && !host.startsWith("[") ? "[" + host + "]" : host)
                + (colon < 0 ? ":1883" : address.substring(colon));
    }

    private void convertTopic(Directive topic) {
        List<String> all =
                WORD.matcher(topic.rest()).results().map(MatchResult::group).toList();
        // The pattern itself may be "#", but a later word that begins with # starts a comment.
        List<String> words = Stream.concat(
                        all.stream().limit(1), all.stream().skip(1).takeWhile(word -> !word.startsWith("#")))
                .map(word -> topic.line().requireUtf8(word).replaceFirst("^\"(.*)\"$", "$1"))
                .toList();
        toml.table(BridgeKeys.TABLE + "." + BridgeKeys.TOPIC_TABLE);
        toml.set(BridgeKeys.PATTERN, words.getFirst());
        String direction = words.size() > 1 ? words.get(1).toLowerCase(Locale.ROOT) : "out";
        if (!List.of("in", "out", "both").contains(direction)) {
            throw topic.line().error("the direction must be in, out or both, not " + Text.quote(direction));
        }
        toml.set(BridgeKeys.DIRECTION, direction);
        toml.set(
                BridgeKeys.QOS,
                words.size() > 2 ? topic.part("the QoS", words.get(2)).number() : 0);
        if (words.size() > 3) {
            toml.set(BridgeKeys.LOCAL_PREFIX, words.get(3));
        }
        if (words.size() > 4) {
            toml.set(BridgeKeys.REMOTE_PREFIX, words.get(4));
        }
    }
}
