package dev.nightjar.server.config;

import static dev.nightjar.server.config.SettingType.BOOLEAN;
import static dev.nightjar.server.config.SettingType.FILE;
import static dev.nightjar.server.config.SettingType.NUMBER;
import static dev.nightjar.server.config.SettingType.TEXT;
import static dev.nightjar.server.config.SettingType.TEXTS;
import static dev.nightjar.server.config.SettingType.oneOf;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The settings of a route. A test checks docs/routes.md against this list. */
public final class RouteKeys {
    public static final String TABLE = "route";

    private static final List<Setting<?>> DEFINED = new ArrayList<>();

    public static final Setting<String> NAME =
            define("name", TEXT, null, "Identifies the route and its stored queue; required");
    public static final Setting<List<String>> FILTER =
            define("filter", TEXTS, null, "A topic filter, or a list of them");
    public static final Setting<String> URL = define("url", TEXT, null, "URL of the webhook; required");
    public static final Setting<String> MODE =
            define("mode", oneOf("structured", "binary", "batch"), "structured", "CloudEvents content mode");
    public static final Setting<Long> BATCH_EVENTS =
            define("batch_events", NUMBER, "1000", "Maximum number of events in a request, in batch mode");
    public static final Setting<String> SOURCE = define("source", TEXT, "nightjar", "The events' source attribute");
    public static final Setting<Map<String, String>> ENRICH =
            define("enrich", SettingType.TABLE, null, "Extension attributes to add to every event");
    public static final Setting<Boolean> CLIENT_EVENTS =
            define("client_events", BOOLEAN, "false", "Also sends an event when a client connects or disconnects");
    public static final Setting<Map<String, String>> HEADERS =
            define("headers", SettingType.TABLE, null, "HTTP headers to add to every request");
    public static final Setting<String> SECRET =
            define("secret", TEXT, null, "Secret key with which requests are signed (HMAC-SHA256)");
    public static final Setting<Path> CA =
            define("ca", FILE, null, "Certificate authorities to trust, in PEM; if not set, the JVM's");
    public static final Setting<String> DEAD_LETTER_TOPIC =
            define("dead_letter_topic", TEXT, null, "Topic for rejected events; if not set, $dead-letter/ROUTE_NAME");
    public static final Setting<Long> TIMEOUT =
            define("timeout_seconds", NUMBER, "30", "How long to wait for a response");
    public static final Setting<Long> LONGEST_RETRY =
            define("longest_retry_seconds", NUMBER, "10", "Upper limit of the back-off between delivery attempts");

    public static final Setting<Boolean> PAUSED =
            define("paused", BOOLEAN, "false", "Delivers nothing, while messages are queued");

    public static final List<Setting<?>> ALL = List.copyOf(DEFINED);

    private RouteKeys() {}

    private static <T> Setting<T> define(
            String key, SettingType<T> type, @Nullable String byDefault, String description) {
        var setting = new Setting<>(key, Setting.Scope.TABLE, type, byDefault, description);
        DEFINED.add(setting);
        return setting;
    }
}
