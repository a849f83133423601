package dev.nightjar.server.config;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The settings of a route. A test holds docs/routes.md to this list. */
public final class RouteKeys {
    public static final String TABLE = "route";

    private static final List<Setting<?>> DEFINED = new ArrayList<>();

    public static final Setting<String> NAME = define("name", SettingType.TEXT, null, "Names its queue on disk; required");
    public static final Setting<List<String>> FILTER =
            define("filter", SettingType.TEXTS, null, "A topic filter, or a list of them");
    public static final Setting<String> URL = define("url", SettingType.TEXT, null, "Where events are posted; required");
    public static final Setting<String> MODE = define(
            "mode", SettingType.oneOf("structured", "binary", "batch"), "structured", "How CloudEvents are put into requests");
    public static final Setting<Long> BATCH_EVENTS =
            define("batch_events", SettingType.NUMBER, "1000", "The most events in a batch");
    public static final Setting<String> SOURCE =
            define("source", SettingType.TEXT, "nightjar", "The events' source attribute");
    public static final Setting<Map<String, String>> ENRICH =
            define("enrich", SettingType.TABLE, null, "More attributes, by name");
    public static final Setting<Boolean> CLIENT_EVENTS =
            define("client_events", SettingType.SWITCH, "false", "Also sends an event when a client connects or disconnects");
    public static final Setting<Map<String, String>> HEADERS =
            define("headers", SettingType.TABLE, null, "More headers, by name");
    public static final Setting<String> SECRET = define("secret", SettingType.TEXT, null, "Signs each request with this");
    public static final Setting<Path> CA =
            define("ca", SettingType.FILE, null, "The authorities to trust, in PEM; if not set, the JVM's");
    public static final Setting<String> DEAD_LETTER_TOPIC = define(
            "dead_letter_topic", SettingType.TEXT, null, "Where rejected events go; if not set, $dead-letter/ and the name");
    public static final Setting<Long> TIMEOUT =
            define("timeout_seconds", SettingType.NUMBER, "30", "How long a request may take");
    public static final Setting<Long> LONGEST_RETRY =
            define("longest_retry_seconds", SettingType.NUMBER, "10", "The wait between attempts doubles up to this");

    public static final List<Setting<?>> ALL = List.copyOf(DEFINED);

    private RouteKeys() {}

    private static <T> Setting<T> define(String key, SettingType<T> kind, @Nullable String fallback, String meaning) {
        var setting = new Setting<>(key, Setting.Scope.TABLE, kind, fallback, meaning);
        DEFINED.add(setting);
        return setting;
    }
}
