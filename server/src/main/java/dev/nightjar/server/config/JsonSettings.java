package dev.nightjar.server.config;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.nightjar.Bridge;
import dev.nightjar.FeedDefinition;
import dev.nightjar.connectors.RouteConfig;
import dev.nightjar.server.util.Spelling;
import dev.nightjar.util.Text;
import io.netty.handler.ssl.SslContext;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;

/**
 * Reads bridges and routes from JSON with the keys of the configuration file. The broker keeps that JSON as each one's description.
 * Errors are {@link ConfigException}s.
 *
 * @param directory what relative paths start from
 */
public record JsonSettings(Path directory) {
    private static final ObjectMapper JSON = new ObjectMapper();

    /** Returns the settings in a description. */
    public static Map<String, Object> parse(String description) {
        try {
            return description.isEmpty()
                    ? new TreeMap<>()
                    : JSON.readValue(description, new TypeReference<TreeMap<String, Object>>() {});
        } catch (JsonProcessingException e) {
            throw new ConfigException("its settings were stored by another application, and are not JSON");
        }
    }

    public RouteConfig route(Map<String, Object> settings) {
        return RouteReader.read(routeSection(settings));
    }

    /** Returns the feed of a route, whose description holds the route's settings. */
    public FeedDefinition feed(Map<String, Object> settings) {
        return RouteReader.feed(routeSection(settings));
    }

    public Bridge bridge(Map<String, Object> settings) {
        return BridgeReader.read(bridgeSection(settings));
    }

    SslContext bridgeTls(String description) {
        return BridgeReader.tls(bridgeSection(parse(description)));
    }

    private Section routeSection(Map<String, Object> settings) {
        return section("the route", "", settings, RouteKeys.ALL);
    }

    private Section bridgeSection(Map<String, Object> settings) {
        var own = new HashMap<>(settings);
        Object topics = own.remove(BridgeKeys.TOPIC_TABLE);
        Section bridge = section("the bridge", "", own, BridgeKeys.OF_BRIDGE);
        if (!(topics instanceof List<?> list)
                || list.isEmpty()
                || !list.stream().allMatch(Map.class::isInstance)) {
            throw bridge.error("needs topic, a list of objects such as [{\"pattern\": \"sensors/#\"}]");
        }
        for (Object topic : list) {
            String name = "topic[" + bridge.tables().size() + "]";
            bridge.tables().add(section(name, name + ".", (Map<?, ?>) topic, BridgeKeys.OF_TOPIC));
        }
        return bridge;
    }

    private Section section(String name, String prefix, Map<?, ?> given, List<Setting<?>> settings) {
        Map<String, Setting<?>> byKey = settings.stream().collect(Collectors.toMap(Setting::key, setting -> setting));
        var section = new Section(null, name);
        given.forEach((field, value) -> {
            String key = String.valueOf(field);
            Setting<?> setting = byKey.get(key);
            if (setting == null) {
                throw new ConfigException(
                        "unknown field " + Text.quote(prefix + key) + Spelling.suggest(key, byKey.keySet()));
            }
            if (value != null) {
                section.put(setting, value, directory, prefix + key);
            }
        });
        return section;
    }
}
