package dev.nightjar.server.mosquitto;

import dev.nightjar.server.config.TextFile;
import dev.nightjar.wire.Text;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A mosquitto.conf with its included files, sorted into blocks. */
final class ConfFile {
    private static final Set<String> SECURITY = Set.of("allow_anonymous", "password_file", "acl_file");
    private static final Set<String> OF_LISTENER = Set.of(
            "protocol",
            "max_connections",
            "listener_allow_anonymous",
            "certfile",
            "keyfile",
            "cafile",
            "capath",
            "crlfile",
            "tls_version",
            "require_certificate",
            "use_identity_as_username",
            "use_subject_as_username",
            "websockets_origin",
            "socket_domain",
            "port",
            "bind_address");
    private static final Pattern OF_BRIDGE = Pattern.compile(
            "address(es)?|topic|bridge_.*|remote_.*|local_.*|cleansession|keepalive_interval|notification.*|restart_timeout|round_robin|start_type|idle_timeout|threshold|try_private");

    final Directives global = new Directives();
    /** What stands before the first listener, and describes the default one. */
    final Directives defaultListener = new Directives();

    final List<Directives> listeners = new ArrayList<>();
    final List<Directives> bridges = new ArrayList<>();
    private boolean perListener;

    ConfFile(Path file) {
        for (Directives.Directive directive : read(file)) {
            if (directive.name().equals("include_dir")) {
                included(directive).forEach(each -> read(each).forEach(this::place));
            } else {
                place(directive);
            }
        }
    }

    private static List<Directives.Directive> read(Path file) {
        return TextFile.lines(file).stream()
                .map(line -> {
                    List<String> words = line.words(2);
                    if (words.size() < 2) {
                        throw line.mistake(Text.quote(words.get(0)) + " has no value");
                    }
                    return new Directives.Directive(line, words.get(0), words.get(1));
                })
                .toList();
    }

    private static List<Path> included(Directives.Directive directive) {
        try (Stream<Path> files = Files.list(Path.of(directive.value()))) {
            return files.filter(file -> file.toString().endsWith(".conf"))
                    .sorted(Comparator.comparing(Path::toString, String.CASE_INSENSITIVE_ORDER))
                    .toList();
        } catch (IOException e) {
            throw directive
                    .line()
                    .mistake(String.valueOf(
                            TextFile.unreadable(Path.of(directive.value()), e).getMessage()));
        }
    }

    private void place(Directives.Directive directive) {
        String name = directive.name();
        if (name.equals("per_listener_settings")) {
            perListener = directive.isTrue();
            if (perListener && global.untaken().stream().anyMatch(earlier -> SECURITY.contains(earlier.name()))) {
                throw directive.line().mistake("per_listener_settings must come before all other security settings");
            }
            return;
        }
        if (name.equals("listener") || name.equals("connection")) {
            (name.equals("listener") ? listeners : bridges).add(new Directives());
        }
        if (name.equals("listener") || OF_LISTENER.contains(name) || (perListener && SECURITY.contains(name))) {
            boolean ofDefault = listeners.isEmpty() || name.equals("port") || name.equals("bind_address");
            (ofDefault ? defaultListener : listeners.get(listeners.size() - 1)).add(directive);
        } else if (!bridges.isEmpty()
                && (name.equals("connection") || OF_BRIDGE.matcher(name).matches())) {
            bridges.get(bridges.size() - 1).add(directive);
        } else {
            global.add(directive);
        }
    }

    /** Returns the block that holds a listener's security settings. */
    Directives securityOf(Directives listener) {
        return perListener ? listener : global;
    }
}
