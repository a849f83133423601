package dev.nightjar.server.mosquitto;

import dev.nightjar.server.config.BridgeKeys;
import dev.nightjar.server.mosquitto.Directives.Directive;
import dev.nightjar.wire.Text;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/** Carries one {@code connection} block over. */
final class BridgeImport {
    private static final Pattern WORD = Pattern.compile("\"[^\"]*\"|\\S+");
    private static final Map<String, String> VERSIONS = Map.of("mqttv31", "3.1", "mqttv311", "3.1.1", "mqttv50", "5");

    private final Directives block;
    private final TomlText toml;
    private final BiConsumer<Directive, String> note;

    BridgeImport(Directives block, TomlText toml, BiConsumer<Directive, String> note) {
        this.block = block;
        this.toml = toml;
        this.note = note;
    }

    void carry() {
        Directive head = block.take("connection").orElseThrow();
        for (Directive directive : block.untaken()) {
            if (directive.name().matches("bridge_(psk|identity)")
                    || (directive.name().equals("start_type")
                            && directive.value().equals("manual"))) {
                throw directive
                        .line()
                        .mistake(directive.name()
                                + " cannot be carried over; remove the line, or the bridge, to import the rest");
            }
        }
        toml.table(BridgeKeys.TABLE);
        toml.set(BridgeKeys.NAME, head.value());
        carryAddresses(head);
        toml.set(
                BridgeKeys.VERSION,
                block.take("bridge_protocol_version").map(BridgeImport::version).orElse("3.1.1"));
        block.take("remote_clientid")
                .ifPresentOrElse(
                        id -> toml.set(BridgeKeys.CLIENT_ID, id.value()),
                        () -> note.accept(
                                head,
                                "its client id is now its name, without the host's; set client_id if several sites share the name"));
        block.take("remote_username").ifPresent(user -> toml.set(BridgeKeys.USERNAME, user.value()));
        block.take("remote_password").ifPresent(password -> toml.set(BridgeKeys.PASSWORD, password.value()));
        block.take("keepalive_interval").ifPresent(interval -> toml.set(BridgeKeys.KEEP_ALIVE, interval.number()));
        block.take("restart_timeout")
                .ifPresent(times -> toml.set(
                        BridgeKeys.LONGEST_RETRY,
                        new Directive(
                                        times.line(),
                                        times.name(),
                                        times.words()
                                                .get(Math.min(1, times.words().size() - 1)))
                                .number()));
        block.take("notification_topic").ifPresent(topic -> toml.set(BridgeKeys.STATE_TOPIC, topic.value()));
        if (block.takeSwitch("notifications_local_only") || isOff("notifications")) {
            toml.set(BridgeKeys.REPORT_REMOTELY, false);
        }
        if (isOff("bridge_outgoing_retain")) {
            toml.set(BridgeKeys.RETAIN, false);
        }
        block.takeAll("topic").forEach(this::carryTopic);
        for (Directive rest : block.untaken()) {
            boolean asNightjarDoes = (rest.name() + " " + rest.value())
                    .matches("(local_)?cleansession false|try_private true|round_robin false|start_type automatic");
            if (!asNightjarDoes) {
                note.accept(
                        rest,
                        rest.name().endsWith("cleansession")
                                ? "a bridge's sessions always last, so messages queue during outages"
                                : "not carried over");
            }
        }
    }

    private boolean isOff(String name) {
        return block.take(name).filter(directive -> !directive.isTrue()).isPresent();
    }

    private static String version(Directive directive) {
        return Optional.ofNullable(VERSIONS.get(directive.value()))
                .orElseThrow(() -> directive.line().mistake("the version must be mqttv31, mqttv311 or mqttv50"));
    }

    private void carryAddresses(Directive head) {
        Optional<Directive> authorities = block.take("bridge_cafile");
        boolean tls = block.takeSwitch("bridge_tls_use_os_certs")
                || authorities.isPresent()
                || block.untaken().stream()
                        .anyMatch(directive -> directive.name().equals("bridge_capath"));
        Directive addresses = block.take("address")
                .or(() -> block.take("addresses"))
                .orElseThrow(() -> head.line().mistake("this bridge has no address"));
        toml.set(
                BridgeKeys.ADDRESS,
                addresses.words().stream()
                        .map(address -> (tls ? "mqtts://" : "mqtt://") + withPort(address))
                        .toList());
        authorities.ifPresent(file -> toml.set(BridgeKeys.CA, file.path()));
        if (tls) {
            block.take("bridge_certfile").ifPresent(file -> toml.set(BridgeKeys.CERTIFICATE, file.path()));
            block.take("bridge_keyfile").ifPresent(file -> toml.set(BridgeKeys.KEY, file.path()));
        }
    }

    /** Mosquitto takes what follows the last colon for the port, so an IPv6 address has no brackets there. */
    private static String withPort(String address) {
        int colon = address.lastIndexOf(':');
        String host = colon < 0 ? address : address.substring(0, colon);
        return (host.contains(":") && !host.startsWith("[") ? "[" + host + "]" : host)
                + (colon < 0 ? ":1883" : address.substring(colon));
    }

    private void carryTopic(Directive topic) {
        List<String> words = WORD.matcher(topic.value())
                .results()
                .map(MatchResult::group)
                .map(word -> word.replaceFirst("^\"(.*)\"$", "$1"))
                .toList();
        toml.table(BridgeKeys.TABLE + "." + BridgeKeys.TOPIC_TABLE);
        toml.set(BridgeKeys.PATTERN, words.get(0));
        String direction = words.size() > 1 ? words.get(1).toLowerCase(Locale.ROOT) : "out";
        if (!List.of("in", "out", "both").contains(direction)) {
            throw topic.line().mistake("the direction must be in, out or both, not " + Text.quote(direction));
        }
        toml.set(BridgeKeys.DIRECTION, direction);
        toml.set(BridgeKeys.QOS, words.size() > 2 ? new Directive(topic.line(), "the QoS", words.get(2)).number() : 0);
        if (words.size() > 3) {
            toml.set(BridgeKeys.LOCAL_PREFIX, words.get(3));
        }
        if (words.size() > 4) {
            toml.set(BridgeKeys.REMOTE_PREFIX, words.get(4));
        }
    }
}
