package dev.nightjar.server.config.mosquitto;

import static java.util.Objects.requireNonNull;

import dev.nightjar.NightjarBuilder;
import dev.nightjar.api.Limit;
import dev.nightjar.server.config.Keys;
import dev.nightjar.server.config.Setting;
import dev.nightjar.server.config.mosquitto.Directives.Directive;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Converts a mosquitto.conf to TOML. An unsupported directive stops the import, unless it is known to be harmless. */
public final class MosquittoImport {
    private static final Pattern HARMLESS = Pattern.compile(
            "autosave_.*|persistence_file|log_.*|connection_messages|pid_file|user|set_tcp_nodelay|max_queued_.*|max_inflight_bytes"
                    + "|queue_qos0_messages|max_topic_alias_broker|memory_limit|upgrade_outgoing_qos|allow_duplicate_messages"
                    + "|(listener_)?auto_id_prefix|retain_expiry_interval|check_retain_source|websockets_log_level|http_dir|packet_buffer_size"
                    + "|dhparamfile|auth_plugin_deny_special_chars|store_clean_interval|retry_interval|enable_control_api");

    /** Options that are false by default, so that setting them to false changes nothing. */
    private static final Pattern OFF_BY_DEFAULT =
            Pattern.compile("use_.*|require_certificate|disable_client_cert_date_checks|proxy_protocol_v2_require_tls");

    /** Room beside a payload for its topic and properties. */
    private static final long HEADER_BYTES = 128 << 10;

    private final ConfFile conf;
    private final TomlWriter toml = new TomlWriter();
    private final List<String> notes = new ArrayList<>();

    /** Throws if the file is not valid, or if the result would admit or allow more than the original. */
    public MosquittoImport(Path file) {
        conf = new ConfFile(file);
        convertGlobals();
        new ListenerImport(conf, toml, this::note).convertAll();
        Stream.of(List.of(conf.global, conf.defaultListener), conf.listeners)
                .flatMap(List::stream)
                .flatMap(block -> block.untaken().stream())
                .forEach(this::leaveOut);
        conf.bridges.forEach(bridge -> new BridgeImport(bridge, toml, this::note).convert());
    }

    private void convertGlobals() {
        Directives global = conf.global;
        global.take("persistence_location").ifPresent(location -> {
            Path directory = Path.of(location.path()).resolve(NightjarBuilder.DEFAULT_DATA_DIRECTORY);
            toml.set(Keys.DATA_DIR, directory.toString());
            note(location, "Mosquitto's stored sessions and retained messages are not read; Nightjar starts empty");
        });
        if (global.isOff("persistence")) {
            toml.set(Keys.IN_MEMORY, true);
        }
        global.positive("max_inflight_messages").ifPresent(count -> toml.set(limit(Limit.RECEIVE_MAXIMUM), count));
        global.positive("global_max_connections").ifPresent(count -> toml.set(limit(Limit.CONNECTIONS), count));
        Optional<Long> payloadBytes = global.positive("message_size_limit");
        global.positive("max_packet_size")
                .or(() -> payloadBytes
                        .map(bytes -> bytes + HEADER_BYTES)
                        .filter(bytes -> bytes > Limit.PACKET_BYTES.defaultValue()))
                .ifPresent(bytes -> toml.set(limit(Limit.PACKET_BYTES), Math.min(bytes, Limit.PACKET_BYTES.maximum())));
        payloadBytes.ifPresent(bytes -> toml.set(Keys.MAX_PAYLOAD_BYTES, bytes));
        global.take("persistent_client_expiration")
                .map(Directive::seconds)
                .ifPresent(seconds -> toml.set(
                        limit(Limit.MAX_SESSION_EXPIRY_SECONDS),
                        Math.min(seconds, Limit.MAX_SESSION_EXPIRY_SECONDS.maximum())));
        // In older Mosquitto releases 65535 was the default and meant no limit.
        global.positive("max_keepalive")
                .filter(seconds -> seconds < 65_535)
                .ifPresent(seconds -> toml.set(Keys.MAX_KEEP_ALIVE, seconds));
        if (global.isOff("retain_available")) {
            toml.set(Keys.RETAIN_AVAILABLE, false);
        }
        global.take("sys_interval").ifPresent(interval -> toml.set(Keys.SYS_INTERVAL, interval.number()));
        Stream.concat(Stream.of(conf.defaultListener), conf.listeners.stream())
                .flatMap(listener -> listener.take("max_topic_alias").stream())
                .map(Directive::number)
                .min(Long::compare)
                .ifPresent(count -> toml.set(limit(Limit.TOPIC_ALIASES), count));
    }

    private static Setting<Long> limit(Limit limit) {
        return requireNonNull(Keys.LIMITS.get(limit));
    }

    private void leaveOut(Directive directive) {
        boolean changesNothing = (OFF_BY_DEFAULT.matcher(directive.name()).matches() && !directive.isTrue())
                || (directive.name() + " " + directive.word()).matches("tls_keyform pem|global_max_clients -1");
        if (!changesNothing && !HARMLESS.matcher(directive.name()).matches()) {
            throw directive.unsupported("without it the broker might be more open than the original");
        }
        if (!changesNothing) {
            note(directive, "not carried over");
        }
    }

    private void note(Directive directive, String what) {
        String note = directive.line().file() + ":" + directive.line().number() + ": " + directive.name() + ": " + what;
        if (!notes.contains(note)) {
            notes.add(note);
        }
    }

    public String toml() {
        return toml.toString().stripLeading();
    }

    /** Returns what was left out or works differently, a line each. */
    public List<String> notes() {
        return notes;
    }
}
