package dev.nightjar.server.config;

import static dev.nightjar.server.config.SettingType.BOOLEAN;
import static dev.nightjar.server.config.SettingType.FILE;
import static dev.nightjar.server.config.SettingType.LIST;
import static dev.nightjar.server.config.SettingType.NUMBER;
import static dev.nightjar.server.config.SettingType.TEXT;
import static dev.nightjar.server.config.SettingType.oneOf;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The settings of a bridge and of its topics. A test checks docs/bridges.md against these lists. */
public final class BridgeKeys {
    public static final String TABLE = "bridge";
    public static final String TOPIC_TABLE = "topic";

    private static final List<Setting<?>> DEFINED = new ArrayList<>();

    public static final Setting<String> NAME =
            define("name", TEXT, null, "Identifies the bridge and its stored queue; required");
    public static final Setting<List<String>> ADDRESS =
            define("address", LIST, null, "Address of the remote broker, then any fallbacks; required");
    public static final Setting<String> VERSION =
            define("version", oneOf("5", "3.1.1", "3.1"), "5", "The MQTT version that the bridge speaks");
    public static final Setting<String> CLIENT_ID =
            define("client_id", TEXT, null, "Client id, unique at the remote broker; if not set, the bridge's name");
    public static final Setting<String> USERNAME = define("username", TEXT, null, "User name at the remote broker");
    public static final Setting<String> PASSWORD = define("password", TEXT, null, "Password at the remote broker");
    public static final Setting<Path> CA =
            define("ca", FILE, null, "Certificate authorities to trust, in PEM; if not set, the JVM's");
    public static final Setting<Path> CERTIFICATE =
            define("certificate", FILE, null, "The bridge's client certificate, in PEM");
    public static final Setting<Path> KEY = define("key", FILE, null, "Private key of the client certificate");
    public static final Setting<String> KEY_PASSWORD =
            define("key_password", TEXT, null, "Password of the private key");
    public static final Setting<String> SERVER_NAME = define(
            "server_name", TEXT, null, "Name expected in the remote certificate; if not set, the address's host");
    public static final Setting<Boolean> VERIFY_NAME =
            define("verify_name", BOOLEAN, "true", "Whether the name in the remote broker's certificate is checked");
    public static final Setting<Path> PINNED_CERTIFICATE =
            define("pinned_certificate", FILE, null, "The only certificates to accept, in PEM, instead of ca");
    public static final Setting<List<String>> ALPN = define("alpn", LIST, null, "The protocols to offer by ALPN");
    public static final Setting<String> TLS_MIN_VERSION =
            define("tls_min_version", oneOf("1.2", "1.3"), "1.2", "The oldest TLS version that is accepted");
    public static final Setting<Boolean> CLEAN_SESSION =
            define("clean_session", BOOLEAN, "false", "Asks the remote broker to keep no session");
    public static final Setting<Boolean> BRIDGE_BIT =
            define("bridge_bit", BOOLEAN, "true", "Whether CONNECT marks the client as a bridge, before MQTT 5");
    public static final Setting<Long> KEEP_ALIVE = define(
            "keep_alive_seconds", NUMBER, "60", "Keep-alive; the bridge reconnects after 1.5 times this in silence");
    public static final Setting<Long> LONGEST_RETRY =
            define("longest_retry_seconds", NUMBER, "10", "Upper limit of the back-off between connection attempts");
    public static final Setting<String> STATE_TOPIC =
            define("state_topic", TEXT, null, "Replaces the default topic for the bridge's connection state");
    public static final Setting<Boolean> REPORT_REMOTELY =
            define("report_remotely", BOOLEAN, "true", "Also publishes the connection state at the remote broker");
    public static final Setting<Boolean> RETAIN =
            define("retain", BOOLEAN, "true", "Whether outgoing messages keep their retain flag");

    public static final Setting<Boolean> PAUSED =
            define("paused", BOOLEAN, "false", "Stays disconnected, while outgoing messages are queued");

    public static final Setting<String> PATTERN =
            define("pattern", TEXT, null, "Topic filter, appended to each side's prefix; required");
    public static final Setting<String> DIRECTION =
            define("direction", oneOf("in", "out", "both"), "out", "Whether messages are received, sent or both");
    public static final Setting<Long> QOS =
            define("qos", NUMBER, "2", "The highest QoS at which messages are forwarded");
    public static final Setting<String> LOCAL_PREFIX =
            define("local_prefix", TEXT, "", "Prefix of the topics on this broker");
    public static final Setting<String> REMOTE_PREFIX =
            define("remote_prefix", TEXT, "", "Prefix of the topics on the remote broker");

    public static final List<Setting<?>> OF_BRIDGE = List.copyOf(DEFINED.subList(0, DEFINED.indexOf(PATTERN)));
    public static final List<Setting<?>> FOR_TLS =
            List.of(CA, CERTIFICATE, KEY, VERIFY_NAME, PINNED_CERTIFICATE, ALPN, TLS_MIN_VERSION);
    public static final List<Setting<?>> OF_TOPIC = List.of(PATTERN, DIRECTION, QOS, LOCAL_PREFIX, REMOTE_PREFIX);

    private BridgeKeys() {}

    private static <T> Setting<T> define(
            String key, SettingType<T> type, @Nullable String byDefault, String description) {
        var setting = new Setting<>(key, Setting.Scope.TABLE, type, byDefault, description);
        DEFINED.add(setting);
        return setting;
    }
}
