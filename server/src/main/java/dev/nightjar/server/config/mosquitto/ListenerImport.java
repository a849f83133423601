package dev.nightjar.server.config.mosquitto;

import static java.util.Objects.requireNonNull;

import dev.nightjar.api.NightjarException;
import dev.nightjar.api.Quota;
import dev.nightjar.server.config.Keys;
import dev.nightjar.server.config.mosquitto.Directives.Directive;
import dev.nightjar.server.util.TextFile;
import dev.nightjar.util.Text;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Converts the listeners, each with its TLS and security settings. */
record ListenerImport(ConfFile conf, TomlWriter toml, BiConsumer<Directive, String> note) {
    private static final String ANY_IPV4 = "0.0.0.0";
    private static final String ANY_IPV6 = "::";

    /** Directives that do not make Mosquitto open its default listener. */
    private static final Pattern OPENS_NOTHING = Pattern.compile(
            "protocol mqtt|max_connections -\\d+|max_qos 2|allow_zero_length_clientid (true|1)|(use_.*|require_certificate) (false|0)"
                    + "|(allow_anonymous|acl_file|auto_id_prefix|tls_version|max_topic_alias.*|http_dir|websockets_origin) .*");

    /** A listener's table, without its port and address. */
    private record Table(Directive head, long port, String address, String settings) {}

    void convertAll() {
        convertDefault();
        List<Table> tables = conf.listeners.stream().map(this::read).toList();
        for (Table table : tables) {
            Optional<Table> twin = tables.stream()
                    .filter(other -> other.port == table.port
                            && Set.of(ANY_IPV4, ANY_IPV6).equals(new HashSet<>(List.of(other.address, table.address))))
                    .findFirst();
            if (twin.isPresent() && !twin.get().settings.equals(table.settings)) {
                throw table.head.unsupported(
                        "a listener on :: takes IPv4 too, so both on this port need the same settings");
            }
            if (twin.isEmpty() && table.address.equals(ANY_IPV6)) {
                note.accept(table.head, "a listener on :: takes IPv4 too");
            }
            if (twin.isEmpty() || table.address.equals(ANY_IPV6)) {
                write(table.port, table.address, table.settings);
            }
        }
    }

    private void write(long port, String address, String settings) {
        toml.table("listener");
        toml.set(Keys.LISTENER_PORT, port);
        toml.set(Keys.BIND, address);
        toml.append(settings);
    }

    private void convertDefault() {
        Directives block = conf.defaultListener;
        Optional<Directive> opener = block.untaken().stream()
                .filter(directive -> !OPENS_NOTHING
                        .matcher(directive.name() + " " + directive.word())
                        .matches())
                .findFirst();
        Optional<Directive> port = block.take("port");
        Optional<Directive> address = block.take("bind_address");
        boolean named = port.isPresent() || address.isPresent();
        if (!conf.listeners.isEmpty() && opener.isEmpty()) {
            block.untaken().forEach(directive -> block.take(directive.name()));
            return;
        }
        if (!conf.listeners.isEmpty() && !named) {
            note.accept(
                    opener.orElseThrow(),
                    "it stands before the first listener, so as in Mosquitto it opens one more, on port 1883");
        }
        boolean localOnly = conf.listeners.isEmpty() && !named;
        long number = port.map(Directive::number).orElse(1883L);
        String host = address.map(Directive::value).orElse(localOnly ? "127.0.0.1" : ANY_IPV4);
        write(number, host, settings(block, number, host, localOnly));
    }

    private Table read(Directives listener) {
        Directive head = listener.take("listener").orElseThrow();
        long port = head.part("the port", head.rest()).number();
        if (port == 0) {
            throw head.line()
                    .error("Nightjar has no Unix sockets; remove this listener, or give it a port and 127.0.0.1");
        }
        String address = head.words().size() > 1 ? head.words().get(1) : ANY_IPV4;
        return new Table(head, port, address, settings(listener, port, address, false));
    }

    private String settings(Directives listener, long port, String address, boolean localOnly) {
        var table = new TomlWriter();
        Optional<Directive> protocol =
                listener.take("protocol").filter(directive -> !directive.word().equals("mqtt"));
        protocol.filter(directive -> !directive.word().equals("websockets")).ifPresent(directive -> {
            throw directive.line().error("Nightjar has no protocol " + Text.quote(directive.word()));
        });
        Optional<Directive> certificate = listener.take("certfile");
        table.set(Keys.PROTOCOL, (protocol.isPresent() ? "ws" : "mqtt") + (certificate.isPresent() ? "s" : ""));
        listener.take("socket_domain")
                .filter(domain -> !domain.word().equals("ipv4") && (!address.contains(":") || address.equals(ANY_IPV6)))
                .ifPresent(domain -> {
                    throw domain.line()
                            .error("without an IPv6 address of its own, this listener would open on IPv4 too");
                });
        listener.positive("max_connections")
                .ifPresent(count -> table.set(requireNonNull(Keys.QUOTAS.get(Quota.CONNECTIONS)), count));
        if (listener.takeSwitch("use_username_as_clientid")) {
            table.set(Keys.CLIENT_ID_BINDING, "replace");
        }
        listener.take("max_qos").ifPresent(qos -> table.set(Keys.MAX_QOS, qos.number()));
        boolean namedByCertificate = certificate.isPresent() && convertTls(listener, certificate.get(), table);
        if (certificate.isEmpty()) {
            listener.take("tls_version"); // It means nothing without TLS.
        }
        boolean anonymous = convertSecurity(listener, localOnly, table);
        if (!anonymous && !table.has(Keys.PASSWORD_FILE) && !namedByCertificate) {
            throw new NightjarException(
                    "the listener on port " + port
                            + " admits nobody by any method that Nightjar supports; give it a password_file or allow_anonymous true");
        }
        List<String> origins = listener.takeAll("websockets_origin").stream()
                .map(Directive::value)
                .toList();
        if (!origins.isEmpty()) {
            table.set(Keys.ALLOWED_ORIGINS, origins);
        } else if (protocol.isPresent() && anonymous) {
            note.accept(
                    protocol.get(),
                    "web pages from other machines reach this anonymous listener only once allowed_origins names them");
        }
        return table.toString();
    }

    /** Converts the security settings, and tells whether anonymous clients are admitted. */
    private boolean convertSecurity(Directives listener, boolean localOnly, TomlWriter table) {
        Directives security = conf.securityOf(listener);
        Optional<Directive> passwords = onlyFile("password_file", listener);
        Optional<Directive> stated = security.take("allow_anonymous");
        boolean anonymous = listener.take("listener_allow_anonymous")
                .or(() -> stated)
                .map(Directive::isTrue)
                .orElse(localOnly && passwords.isEmpty());
        table.set(Keys.ALLOW_ANONYMOUS, anonymous);
        passwords.ifPresent(file -> table.set(Keys.PASSWORD_FILE, file.path()));
        onlyFile("acl_file", listener).ifPresent(file -> {
            table.set(Keys.ACL_FILE, file.path());
            checkPatterns(file);
        });
        if (security.isOff("allow_zero_length_clientid")) {
            table.set(Keys.ALLOW_EMPTY_CLIENT_ID, false);
        }
        return anonymous;
    }

    /** A repeated directive replaces the earlier one, but a plugin's file is consulted beside any other. */
    private Optional<Directive> onlyFile(String name, Directives listener) {
        List<Directive> all = Stream.of(conf.global, listener)
                .flatMap(block -> block.takeAll(name).stream())
                .toList();
        if (all.stream().map(Directive::path).distinct().count() > 1
                && all.stream().anyMatch(each -> !each.line().text().startsWith(name))) {
            throw all.getLast().unsupported("a listener has only one such file, so merge them");
        }
        return all.stream().reduce((earlier, later) -> later);
    }

    /** Mosquitto 2.0 fills in a placeholder inside a level. Taken literally, a denial that has one would deny nothing. */
    private void checkPatterns(Directive aclFile) {
        Path file = Path.of(aclFile.path());
        for (TextFile.Line line : Files.isReadable(file) ? TextFile.lines(file) : List.<TextFile.Line>of()) {
            if (line.text().matches("pattern\\s.*([^/\\s]%[cu]|%[cu][^/]).*")) {
                String what = "%c and %u stand for a name only where they fill a whole level";
                if (line.words(3).get(1).equals("deny")) {
                    throw line.error(what + ", so this denial would be lost");
                }
                note.accept(new Directive(line, "pattern", ""), what);
            }
        }
    }

    /** Converts the TLS settings, and tells whether clients are identified by their certificates. */
    private boolean convertTls(Directives listener, Directive certificate, TomlWriter table) {
        table.set(Keys.CERTIFICATE, certificate.path());
        listener.take("keyfile").ifPresent(key -> table.set(Keys.KEY, key.path()));
        listener.take("tls_version")
                .filter(version -> version.word().equals("tlsv1.3"))
                .ifPresent(version -> table.set(Keys.TLS_MIN_VERSION, "1.3"));
        Optional<Directive> directory = listener.take("capath");
        Optional<Directive> authorities = listener.take("cafile").or(() -> directory);
        // OpenSSL completes the server's own chain from the authorities.
        authorities.ifPresent(file -> table.set(Keys.INTERMEDIATES, file.path()));
        Optional<Directive> revoked = listener.take("crlfile");
        String identity = listener.takeSwitch("use_identity_as_username") ? "common_name" : "none";
        identity = listener.takeSwitch("use_subject_as_username") && identity.equals("none") ? "subject" : identity;
        if (!listener.takeSwitch("require_certificate")) {
            if (!identity.equals("none")) {
                throw certificate
                        .line()
                        .error(
                                "this listener names clients by their certificates without require_certificate true, so it admits nobody");
            }
            return false;
        }
        Directive ca = authorities.orElseThrow(
                () -> certificate.line().error("require_certificate needs a cafile or a capath"));
        table.set(Keys.CLIENT_CA, ca.path());
        table.set(Keys.CERTIFICATE_IDENTITY, identity);
        revoked.ifPresent(list -> table.set(Keys.CRL_FILE, list.path()));
        directory
                .filter(directive -> !authorities.equals(directory))
                .ifPresent(directive -> note.accept(directive, "only the authorities in cafile are trusted"));
        return !identity.equals("none");
    }
}
