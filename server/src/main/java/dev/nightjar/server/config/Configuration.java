package dev.nightjar.server.config;

import dev.nightjar.server.util.Spelling;
import dev.nightjar.server.util.TextFile;
import dev.nightjar.storage.Backups;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The settings in force. A flag overrides an environment variable, which overrides the top of the file.
 *
 * @param directory what relative paths in bridges and routes start from
 * @param reread reads the file again, with the same flags and variables
 */
public record Configuration(
        Section top,
        List<Section> listeners,
        List<Section> bridges,
        List<Section> routes,
        Path directory,
        Supplier<Configuration> reread) {
    private static final Logger LOG = LoggerFactory.getLogger(Configuration.class);
    private static final Path HERE = Path.of("");

    /** The variables that Kubernetes sets in every pod for a Service whose name begins with "nightjar". */
    private static final Pattern SERVICE_LINK =
            Pattern.compile("\\w+_(PORT=(tcp|udp|sctp)://|PORT_\\d+_(TCP|UDP|SCTP)\\w*=|SERVICE_(HOST|PORT\\w*)=).*");

    private static final List<Map.Entry<Setting<Long>, String>> PORTS = List.of(
            Map.entry(Keys.PORT, "mqtt"),
            Map.entry(Keys.TLS_PORT, "mqtts"),
            Map.entry(Keys.WS_PORT, "ws"),
            Map.entry(Keys.WSS_PORT, "wss"));

    /** Where an MQTT listener is to listen. */
    public record Endpoint(String protocol, String host, long port) {}

    public static Configuration load(
            @Nullable Path file, Map<String, String> environment, Map<Setting<?>, String> flags) {
        return of(
                file == null ? null : new TomlFile(file, TextFile.read(file)),
                environment,
                flags,
                () -> load(file, environment, flags));
    }

    /** Reads TOML from a string. The name is for error messages. */
    public static Configuration parse(String name, String toml) {
        return of(new TomlFile(Path.of(name), toml), Map.of(), Map.of(), () -> parse(name, toml));
    }

    private static Configuration of(
            @Nullable TomlFile file,
            Map<String, String> environment,
            Map<Setting<?>, String> flags,
            Supplier<Configuration> reread) {
        var top = new Section(null, "the configuration");
        if (file != null) {
            file.readTop(top);
        }
        var unflagged = new HashMap<>(environment);
        flags.keySet().forEach(setting -> unflagged.remove(setting.variable()));
        readEnvironment(top, unflagged);
        flags.forEach((setting, text) -> {
            if (text.isEmpty()) { // An unset shell variable must not switch off what the file set.
                throw new IllegalArgumentException(setting.flag() + " is empty");
            }
            top.put(setting, text, HERE, setting.flag());
        });

        boolean portFlags = PORTS.stream().anyMatch(port -> flags.containsKey(port.getKey()));
        var listeners = new ArrayList<Section>();
        for (Map.Entry<Setting<Long>, String> port : PORTS) {
            if (portFlags ? flags.containsKey(port.getKey()) : top.has(port.getKey())) {
                listeners.add(listener(top, port.getKey().key(), top.get(port.getKey()), port.getValue()));
            }
        }
        List<Section> tables = file == null ? List.of() : file.readListeners(top);
        if (!portFlags) {
            listeners.addAll(tables);
        }
        if (listeners.isEmpty()) {
            listeners.addAll(List.of(listener(top, "port", 1883, "mqtt"), listener(top, "ws_port", 8083, "ws")));
            if (!top.has(Keys.HTTP_PORT) && !top.has(Keys.HTTPS_PORT)) {
                top.put(Keys.HTTP_PORT, 18_083L, HERE, Keys.HTTP_PORT.key());
                top.put(Keys.HTTP_BIND, top.find(Keys.HTTP_BIND).orElse("127.0.0.1"), HERE, Keys.HTTP_BIND.key());
            }
        }
        List<Section> bridges = file == null ? List.of() : file.readBridges();
        return new Configuration(
                top,
                listeners,
                bridges,
                file == null ? List.of() : file.readRoutes(),
                file == null ? HERE : file.directory(),
                reread);
    }

    /** Returns the value of a top-level setting. */
    public <T> Optional<T> find(Setting<T> setting) {
        return top.find(setting);
    }

    /** Returns the data directory, unless the broker keeps its state in memory. */
    public Optional<Path> storeDirectory() {
        return top.get(Keys.IN_MEMORY) ? Optional.empty() : top.find(Keys.DATA_DIR);
    }

    public Path apiKeysFile() {
        return top.find(Keys.API_KEYS_FILE).orElse(top.get(Keys.DATA_DIR).resolve(Backups.API_KEYS_FILE));
    }

    public List<Endpoint> endpoints() {
        return listeners.stream()
                .map(each -> new Endpoint(each.get(Keys.PROTOCOL), each.get(Keys.BIND), each.get(Keys.LISTENER_PORT)))
                .toList();
    }

    private static Section listener(Section top, String key, long port, String protocol) {
        var listener = new Section(top, "the listener on port " + port);
        listener.put(Keys.LISTENER_PORT, port, HERE, key);
        listener.put(Keys.PROTOCOL, protocol, HERE, key);
        return listener;
    }

    /** An empty variable counts as not set, since that is what an unfilled template leaves. */
    private static void readEnvironment(Section top, Map<String, String> environment) {
        Map<String, Setting<?>> byVariable =
                Keys.top().stream().collect(Collectors.toMap(Setting::variable, setting -> setting));
        environment.forEach((name, text) -> {
            if (SERVICE_LINK.matcher(name + "=" + text).matches()) {
                return;
            }
            Setting<?> setting = byVariable.get(name);
            if (setting != null && !text.isEmpty()) {
                top.put(setting, text, HERE, name);
            } else if (setting == null && name.startsWith("NIGHTJAR_")) {
                LOG.warn("Ignoring the unknown variable {}{}", name, Spelling.suggest(name, byVariable.keySet()));
            }
        });
    }
}
