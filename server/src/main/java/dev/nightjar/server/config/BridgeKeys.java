package dev.nightjar.server.config;

import static dev.nightjar.server.config.SettingType.FILE;
import static dev.nightjar.server.config.SettingType.LIST;
import static dev.nightjar.server.config.SettingType.NUMBER;
import static dev.nightjar.server.config.SettingType.SWITCH;
import static dev.nightjar.server.config.SettingType.TEXT;
import static dev.nightjar.server.config.SettingType.oneOf;

import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The settings of a bridge and of its topics. A test holds docs/bridges.md to these lists. */
public final class BridgeKeys {
    public static final String TABLE = "bridge";
    public static final String TOPIC_TABLE = "topic";

    public static final Setting<String> NAME = define("name", TEXT, null, "Names its queue on disk; required");
    public static final Setting<List<String>> ADDRESS =
            define("address", LIST, null, "The other broker, then any fallbacks; required");
    public static final Setting<String> VERSION =
            define("version", oneOf("5", "3.1.1", "3.1"), "5", "The version of MQTT");
    public static final Setting<String> CLIENT_ID =
            define("client_id", TEXT, null, "Must be unique at the other broker; if not set, the name");
    public static final Setting<String> USERNAME = define("username", TEXT, null, "For logging in there");
    public static final Setting<String> PASSWORD = define("password", TEXT, null, "Likewise");
    public static final Setting<Path> CA =
            define("ca", FILE, null, "The authorities to trust, in PEM; if not set, the JVM's");
    public static final Setting<Path> CERTIFICATE = define("certificate", FILE, null, "A client certificate, in PEM");
    public static final Setting<Path> KEY = define("key", FILE, null, "Its private key");
    public static final Setting<String> KEY_PASSWORD = define("key_password", TEXT, null, "Password of that key");
    public static final Setting<String> SERVER_NAME = define(
            "server_name", TEXT, null, "The name that its certificate must have; if not set, the address's host");
    public static final Setting<Boolean> VERIFY_NAME =
            define("verify_name", SWITCH, "true", "With false, any certificate from a trusted authority is accepted");
    public static final Setting<Path> PINNED_CERTIFICATE =
            define("pinned_certificate", FILE, null, "The only certificates to accept, in PEM, instead of ca");
    public static final Setting<List<String>> ALPN = define("alpn", LIST, null, "The protocols to offer by ALPN");
    public static final Setting<String> TLS_MIN_VERSION =
            define("tls_min_version", oneOf("1.2", "1.3"), "1.2", "The oldest TLS that is accepted");
    public static final Setting<Boolean> CLEAN_SESSION =
            define("clean_session", SWITCH, "false", "Asks the other broker to keep no session");
    public static final Setting<Boolean> BRIDGE_BIT =
            define("bridge_bit", SWITCH, "true", "Whether it says that it is a bridge, before MQTT 5");
    public static final Setting<Long> KEEP_ALIVE =
            define("keep_alive_seconds", NUMBER, "60", "A silent link is given up after 1.5 times this");
    public static final Setting<Long> LONGEST_RETRY =
            define("longest_retry_seconds", NUMBER, "10", "The wait between attempts doubles up to this");
    public static final Setting<String> STATE_TOPIC =
            define("state_topic", TEXT, null, "Another topic for the bridge's state");
    public static final Setting<Boolean> REPORT_REMOTELY =
            define("report_remotely", SWITCH, "true", "Publishes the state at the other broker too");
    public static final Setting<Boolean> RETAIN =
            define("retain", SWITCH, "true", "Whether outgoing messages keep their retain flag");

    public static final Setting<String> PATTERN =
            define("pattern", TEXT, null, "A topic filter, which follows the prefix; required");
    public static final Setting<String> DIRECTION =
            define("direction", oneOf("in", "out", "both"), "out", "Which way messages travel");
    public static final Setting<Long> QOS = define("qos", NUMBER, "2", "The highest QoS at which they do");
    public static final Setting<String> LOCAL_PREFIX = define("local_prefix", TEXT, "", "Begins the topic here");
    public static final Setting<String> REMOTE_PREFIX = define("remote_prefix", TEXT, "", "Begins it there");

    public static final List<Setting<?>> OF_BRIDGE = List.of(
            NAME,
            ADDRESS,
            VERSION,
            CLIENT_ID,
            USERNAME,
            PASSWORD,
            CA,
            CERTIFICATE,
            KEY,
            KEY_PASSWORD,
            SERVER_NAME,
            VERIFY_NAME,
            PINNED_CERTIFICATE,
            ALPN,
            TLS_MIN_VERSION,
            CLEAN_SESSION,
            BRIDGE_BIT,
            KEEP_ALIVE,
            LONGEST_RETRY,
            STATE_TOPIC,
            REPORT_REMOTELY,
            RETAIN);
    public static final List<Setting<?>> FOR_TLS =
            List.of(CA, CERTIFICATE, KEY, VERIFY_NAME, PINNED_CERTIFICATE, ALPN, TLS_MIN_VERSION);
    public static final List<Setting<?>> OF_TOPIC = List.of(PATTERN, DIRECTION, QOS, LOCAL_PREFIX, REMOTE_PREFIX);

    private BridgeKeys() {}

    private static <T> Setting<T> define(String key, SettingType<T> kind, @Nullable String fallback, String meaning) {
        return new Setting<>(key, Setting.Scope.TABLE, kind, fallback, meaning);
    }
}
