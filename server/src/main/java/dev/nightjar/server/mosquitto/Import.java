package dev.nightjar.server.mosquitto;

import static java.util.Objects.requireNonNull;

import dev.nightjar.NightjarBuilder;
import dev.nightjar.api.Limit;
import dev.nightjar.api.NightjarException;
import dev.nightjar.api.Quota;
import dev.nightjar.server.config.Keys;
import dev.nightjar.server.config.Setting;
import dev.nightjar.server.config.TextFile;
import dev.nightjar.server.mosquitto.Directives.Directive;
import dev.nightjar.wire.Connect;
import dev.nightjar.wire.Text;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The TOML for a mosquitto.conf. A directive that is not known to be harmless to lose stops the import. */
public final class Import {
    private static final Pattern HARMLESS = Pattern.compile(
            "autosave_.*|persistence|persistence_file|log_.*|connection_messages|sys_interval|pid_file|user"
                    + "|set_tcp_nodelay|max_queued_.*|max_inflight_bytes|queue_qos0_messages|max_keepalive|max_qos|max_topic_alias.*|memory_limit"
                    + "|upgrade_outgoing_qos|allow_duplicate_messages|allow_zero_length_clientid|auto_id_prefix|retain_available|retain_expiry_interval"
                    + "|check_retain_source|websockets_(log_level|headers_size)|http_dir|packet_buffer_size|dhparamfile|ciphers.*"
                    + "|auth_plugin_deny_special_chars|store_clean_interval|retry_interval");

    private final ConfFile conf;
    private final TomlText toml = new TomlText();
    private final List<String> notes = new ArrayList<>();

    /** Throws if the file is not valid, or if the result would admit or allow more than the original. */
    public Import(Path file) {
        conf = new ConfFile(file);
        carryGlobals();
        Optional<Directive> port = conf.defaultListener.take("port");
        Optional<Directive> address = conf.defaultListener.take("bind_address");
        boolean localOnly = conf.listeners.isEmpty() && port.isEmpty() && address.isEmpty();
        if (localOnly || port.isPresent() || address.isPresent()) {
            carryListener(
                    conf.defaultListener,
                    port.map(Directive::number).orElse(1883L),
                    address.map(Directive::value).orElse(localOnly ? "127.0.0.1" : "0.0.0.0"),
                    localOnly);
        }
        for (Directives listener : conf.listeners) {
            Directive head = listener.take("listener").orElseThrow();
            long number = new Directive(head.line(), "the port", head.words().get(0)).number();
            if (number == 0) {
                throw head.line()
                        .mistake("Nightjar has no Unix sockets; remove this listener, or give it a port and 127.0.0.1");
            }
            carryListener(
                    listener, number, head.words().size() > 1 ? head.words().get(1) : "0.0.0.0", false);
        }
        Stream.of(List.of(conf.global, conf.defaultListener), conf.listeners)
                .flatMap(List::stream)
                .flatMap(block -> block.untaken().stream())
                .forEach(this::leaveOut);
        conf.bridges.forEach(bridge -> new BridgeImport(bridge, toml, this::note).carry());
    }

    private void carryGlobals() {
        Directives global = conf.global;
        global.take("persistence_location").ifPresent(location -> {
            toml.set(
                    Keys.DATA_DIR,
                    Path.of(location.path())
                            .resolve(NightjarBuilder.DEFAULT_DATA_DIRECTORY)
                            .toString());
            note(location, "Mosquitto's stored sessions and retained messages are not read; Nightjar starts empty");
        });
        global.take("persistence")
                .filter(directive -> !directive.isTrue())
                .ifPresent(off -> toml.set(Keys.IN_MEMORY, true));
        positive(global, "max_inflight_messages").ifPresent(count -> toml.set(limit(Limit.RECEIVE_MAXIMUM), count));
        positive(global, "global_max_connections").ifPresent(count -> toml.set(limit(Limit.CONNECTIONS), count));
        Stream.of("max_packet_size", "message_size_limit")
                .flatMap(name -> positive(global, name).stream())
                .min(Long::compare)
                .ifPresent(bytes -> toml.set(limit(Limit.PACKET_BYTES), bytes));
        global.take("persistent_client_expiration")
                .map(Directive::seconds)
                .ifPresent(seconds ->
                        toml.set(limit(Limit.MAX_SESSION_EXPIRY_SECONDS), Math.min(seconds, Connect.FOREVER - 1)));
    }

    private static Setting<Long> limit(Limit limit) {
        return requireNonNull(Keys.LIMITS.get(limit));
    }

    private static Optional<Long> positive(Directives block, String name) {
        return block.take(name).map(Directive::number).filter(number -> number > 0);
    }

    private void carryListener(Directives listener, long port, String address, boolean localOnly) {
        Optional<Directive> protocol = listener.take("protocol");
        protocol.filter(directive -> !List.of("mqtt", "websockets").contains(directive.value()))
                .ifPresent(directive -> {
                    throw directive.line().mistake("Nightjar has no protocol " + Text.quote(directive.value()));
                });
        boolean webSocket = protocol.filter(directive -> directive.value().equals("websockets"))
                .isPresent();
        Optional<Directive> certificate = listener.take("certfile");
        toml.table("listener");
        toml.set(Keys.LISTENER_PORT, port);
        toml.set(Keys.PROTOCOL, (webSocket ? "ws" : "mqtt") + (certificate.isPresent() ? "s" : ""));
        toml.set(Keys.BIND, address);
        listener.take("socket_domain")
                .filter(domain -> !domain.value().equals("ipv4"))
                .filter(domain -> !address.contains(":") || address.equals("::"))
                .ifPresent(domain -> {
                    throw domain.line()
                            .mistake("without an IPv6 address of its own, this listener would open on IPv4 too");
                });
        positive(listener, "max_connections")
                .ifPresent(count -> toml.set(requireNonNull(Keys.QUOTAS.get(Quota.CONNECTIONS)), count));
        boolean namedByCertificate = certificate.isPresent() && carryTls(listener, certificate.get());

        Directives security = conf.securityOf(listener);
        Optional<Directive> passwords = security.take("password_file");
        Optional<Directive> stated = security.take("allow_anonymous");
        boolean anonymous = listener.take("listener_allow_anonymous")
                .or(() -> stated)
                .map(Directive::isTrue)
                .orElse(localOnly && passwords.isEmpty());
        if (!anonymous && passwords.isEmpty() && !namedByCertificate) {
            throw new NightjarException("the listener on port " + port
                    + " admits nobody by means that Nightjar has; give it a password_file or allow_anonymous true");
        }
        toml.set(Keys.ALLOW_ANONYMOUS, anonymous);
        passwords.ifPresent(file -> toml.set(Keys.PASSWORD_FILE, file.path()));
        security.take("acl_file").ifPresent(file -> {
            toml.set(Keys.ACL_FILE, file.path());
            checkPatterns(file);
        });
        List<String> origins = listener.takeAll("websockets_origin").stream()
                .map(Directive::value)
                .toList();
        if (!origins.isEmpty()) {
            toml.set(Keys.ALLOWED_ORIGINS, origins);
        } else if (webSocket && anonymous) {
            note(
                    protocol.orElseThrow(),
                    "web pages from other machines reach this anonymous listener only once allowed_origins names them");
        }
    }

    /** Mosquitto 2.0 fills in a placeholder inside a level. Taken literally, a denial that has one would deny nothing. */
    private void checkPatterns(Directive aclFile) {
        Path file = Path.of(aclFile.path());
        for (TextFile.Line line : Files.isReadable(file) ? TextFile.lines(file) : List.<TextFile.Line>of()) {
            if (line.text().matches("pattern\\s.*([^/\\s]%[cu]|%[cu][^/]).*")) {
                String what = "%c and %u stand for a name only where they fill a whole level";
                if (line.words(3).get(1).equals("deny")) {
                    throw line.mistake(what + ", so this denial would be lost");
                }
                note(new Directive(line, "pattern", ""), what);
            }
        }
    }

    /** Tells whether certificates name the clients. */
    private boolean carryTls(Directives listener, Directive certificate) {
        toml.set(Keys.CERTIFICATE, certificate.path());
        listener.take("keyfile").ifPresent(key -> toml.set(Keys.KEY, key.path()));
        listener.take("tls_version")
                .filter(version -> version.value().equals("tlsv1.3"))
                .ifPresent(version -> toml.set(Keys.TLS_MIN_VERSION, "1.3"));
        Optional<Directive> authorities = listener.take("cafile");
        Optional<Directive> revoked = listener.take("crlfile");
        Optional<Directive> folder = listener.take("capath");
        String identity = listener.takeSwitch("use_identity_as_username") ? "common_name" : "none";
        identity = listener.takeSwitch("use_subject_as_username") && identity.equals("none") ? "subject" : identity;
        if (!listener.takeSwitch("require_certificate")) {
            if (!identity.equals("none")) {
                throw certificate
                        .line()
                        .mistake(
                                "this listener names clients by their certificates without require_certificate true, so it admits nobody");
            }
            return false;
        }
        toml.set(
                Keys.CLIENT_CA,
                authorities
                        .orElseThrow(
                                () -> certificate
                                        .line()
                                        .mistake(
                                                "require_certificate needs a cafile; put the authorities of a capath in one file"))
                        .path());
        toml.set(Keys.CERTIFICATE_IDENTITY, identity);
        revoked.ifPresent(list -> toml.set(Keys.CRL_FILE, list.path()));
        folder.ifPresent(directive -> note(directive, "only the authorities in cafile are trusted"));
        return !identity.equals("none");
    }

    private void leaveOut(Directive directive) {
        if (!HARMLESS.matcher(directive.name()).matches() && !directive.value().equals("false")) {
            throw directive
                    .line()
                    .mistake(
                            Text.quote(directive.name())
                                    + " cannot be carried over, and without it the broker might be more open than the original; remove the line to import the rest");
        }
        note(directive, "not carried over");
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
