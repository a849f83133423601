package dev.nightjar.server.config.mosquitto;

import dev.nightjar.server.config.mosquitto.Directives.Directive;
import dev.nightjar.server.util.TextFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A mosquitto.conf with its included files, sorted into blocks as Mosquitto's own reader does. */
final class ConfFile {
    private static final Map<String, String> CURRENT_NAMES = Map.of(
            "clientid", "remote_clientid",
            "username", "remote_username",
            "password", "remote_password",
            "addresses", "address",
            "maximum_qos", "max_qos",
            "retained_persistence", "persistence",
            "auth_plugin", "plugin",
            "websockets_headers_size", "packet_buffer_size");
    private static final Pattern SECURITY =
            Pattern.compile("allow_anonymous|allow_zero_length_clientid|auto_id_prefix|(password|acl|psk)_file");
    private static final Pattern OF_LISTENER = Pattern.compile(
            "listener.*|protocol|max_(connections|qos|topic_alias.*)|(cert|key|ca|crl|dhparam)file|capath|ciphers.*|tls_.*|psk_hint"
                    + "|require_certificate|use_(identity|subject|username)_as_.*|websockets_origin|socket_domain|mount_point|bind_interface|http_dir");
    private static final Pattern OF_BRIDGE = Pattern.compile(
            "connection|address|topic|(bridge|remote|local)_.*|cleansession|keepalive_interval|notification.*|restart_timeout"
                    + "|round_robin|start_type|idle_timeout|threshold|try_private");

    final Directives global = new Directives();

    /** The directives before a file's first listener, which describe the default listener. */
    final Directives defaultListener = new Directives();

    final List<Directives> listeners = new ArrayList<>();
    final List<Directives> bridges = new ArrayList<>();
    private final Plugins plugins = new Plugins();
    private boolean perListener;
    private boolean hasSecuritySettings;

    ConfFile(Path file) {
        read(file, true);
        plugins.finish();
    }

    /** A block ends at the end of its file, and continues after an include_dir. */
    private void read(Path file, boolean mayInclude) {
        Directives listener = defaultListener;
        Directives bridge = null;
        for (TextFile.Line line : TextFile.lenientLines(file)) {
            Directive directive = parse(line);
            String name = directive.name();
            if (name.equals("listener")) {
                listener = new Directives();
                listeners.add(listener);
            } else if (name.equals("connection")) {
                bridge = new Directives();
                bridges.add(bridge);
            }
            if (name.equals("include_dir")) {
                if (!mayInclude) {
                    throw line.error("include_dir works only in the main file");
                }
                included(directive).forEach(each -> read(each, false));
            } else if (!OF_BRIDGE.matcher(name).matches()) {
                place(directive, listener);
            } else if (bridge != null) {
                bridge.add(directive);
            } else {
                throw line.error(name + " belongs to a bridge, but no connection line precedes it in this file");
            }
        }
    }

    private static Directive parse(TextFile.Line line) {
        List<String> words = line.words(2);
        if (words.size() < 2) {
            throw line.error("this line has only one word, and needs a directive and its value");
        }
        String name = line.requireUtf8(words.getFirst()).replaceFirst("^auth_opt_", "plugin_opt_");
        return new Directive(line, CURRENT_NAMES.getOrDefault(name, name), words.get(1));
    }

    private static List<Path> included(Directive directive) {
        try (Stream<Path> files = Files.list(Path.of(directive.value()))) {
            return files.filter(file -> file.toString().endsWith(".conf"))
                    .sorted(Comparator.comparing(file ->
                            file.toString().chars().mapToObj(ConfFile::sortKey).collect(Collectors.joining())))
                    .toList();
        } catch (IOException e) {
            throw directive
                    .line()
                    .error(String.valueOf(
                            TextFile.unreadable(Path.of(directive.value()), e).getMessage()));
        }
    }

    /** Mosquitto compares each character first without its case, and then with it. */
    private static String sortKey(int character) {
        return Character.toString(Character.toUpperCase(character)) + Character.toString(character);
    }

    private void place(Directive directive, Directives listener) {
        String name = directive.name();
        if (name.equals("per_listener_settings")) {
            if (directive.isTrue() && !perListener && hasSecuritySettings) {
                throw directive.line().error("per_listener_settings must come before all other security settings");
            }
            perListener |= directive.isTrue();
        } else if (name.matches("(global_)?plugin(_load|_use|_opt_.*)?")) {
            hasSecuritySettings = true;
            plugins.read(
                    directive, name.equals("plugin_use") || (perListener && name.equals("plugin")) ? listener : global);
        } else if (SECURITY.matcher(name).matches()) {
            hasSecuritySettings = true;
            securityOf(listener).add(directive);
        } else if (name.equals("port") || name.equals("bind_address")) {
            defaultListener.add(directive);
        } else {
            (OF_LISTENER.matcher(name).matches() ? listener : global).add(directive);
        }
    }

    /** Returns the block that holds a listener's security settings. */
    Directives securityOf(Directives listener) {
        return perListener ? listener : global;
    }
}
