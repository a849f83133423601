package dev.nightjar.server.config;

import static dev.nightjar.server.config.Setting.Scope.BROKER;
import static dev.nightjar.server.config.Setting.Scope.LISTENERS;
import static dev.nightjar.server.config.Setting.Scope.ONE_LISTENER;
import static dev.nightjar.server.config.SettingType.BOOLEAN;
import static dev.nightjar.server.config.SettingType.BYTES;
import static dev.nightjar.server.config.SettingType.DIRECTORY;
import static dev.nightjar.server.config.SettingType.FILE;
import static dev.nightjar.server.config.SettingType.LIST;
import static dev.nightjar.server.config.SettingType.NUMBER;
import static dev.nightjar.server.config.SettingType.TEXT;
import static dev.nightjar.server.config.SettingType.oneOf;

import dev.nightjar.NightjarBuilder;
import dev.nightjar.api.Limit;
import dev.nightjar.api.PasswordHash;
import dev.nightjar.api.Quota;
import dev.nightjar.cluster.Cluster;
import dev.nightjar.server.util.EnumNames;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Every setting, defined once. A test checks docs/configuration.md against this list. */
public final class Keys {
    private static final List<Setting<?>> ALL = new ArrayList<>();

    public static final Setting<Long> PORT =
            define("port", BROKER, NUMBER, null, "Port for MQTT over TCP; 0 picks a free port");
    public static final Setting<Long> TLS_PORT = define("tls_port", BROKER, NUMBER, null, "Port for MQTT over TLS");
    public static final Setting<Long> WS_PORT = define("ws_port", BROKER, NUMBER, null, "Port for MQTT over WebSocket");
    public static final Setting<Long> WSS_PORT =
            define("wss_port", BROKER, NUMBER, null, "Port for MQTT over WebSocket with TLS");
    public static final Setting<Long> HTTP_PORT =
            define("http_port", BROKER, NUMBER, null, "Port for the HTTP API and the console");
    public static final Setting<Long> HTTPS_PORT =
            define("https_port", BROKER, NUMBER, null, "Port for the HTTP API and the console over TLS");
    public static final Setting<String> HTTP_BIND =
            define("http_bind", BROKER, TEXT, null, "Address on which HTTP listens; if not set, the value of bind");
    public static final Setting<Long> HTTP_MAX_CONNECTIONS =
            define("http_max_connections", BROKER, NUMBER, "50000", "Maximum number of open HTTP connections");
    public static final Setting<Path> API_KEYS_FILE = define(
            "api_keys_file", BROKER, FILE, null, "File of HTTP API keys; if not set, api-keys in the data directory");
    public static final Setting<Path> DATA_DIR = define(
            "data_dir",
            BROKER,
            DIRECTORY,
            NightjarBuilder.DEFAULT_DATA_DIRECTORY.toString(),
            "Directory for stored sessions and messages");
    public static final Setting<String> NODE = define("node", BROKER, TEXT, null, "This broker's name in a cluster");
    public static final Setting<List<String>> PEERS =
            define("peers", BROKER, LIST, null, "The cluster's nodes, this one included, each as name=host:port");
    public static final Setting<Boolean> VOTES =
            define("votes", BROKER, BOOLEAN, "true", "Whether this node votes, if it joins an existing cluster");
    public static final Setting<String> CLUSTER_BIND = define(
            "cluster_bind",
            BROKER,
            TEXT,
            null,
            "Host or host:port to listen on for the other nodes, if not the one in peers");
    public static final Setting<Path> CLUSTER_TLS = define(
            "cluster_tls", BROKER, DIRECTORY, null, "Directory of node certificates; required unless on loopback");
    public static final Setting<Long> SNAPSHOT_BYTES = define(
            "snapshot_bytes",
            BROKER,
            BYTES,
            Long.toString(Cluster.USUAL_SNAPSHOT_BYTES),
            "Growth of the Raft log after which a snapshot is taken");
    public static final Setting<Boolean> IN_MEMORY =
            define("in_memory", BROKER, BOOLEAN, "false", "Keeps sessions and messages in memory only, not on disk");
    public static final Setting<Long> THREADS =
            define("threads", BROKER, NUMBER, null, "Number of event loop threads; if not set, one for each processor");
    public static final Setting<String> LOG_LEVEL = define(
            "log_level", BROKER, oneOf("debug", "info", "warn", "error"), "info", "Lowest severity that is logged");
    public static final Setting<String> LOG_FORMAT =
            define("log_format", BROKER, oneOf("text", "json"), "text", "Format of log lines");
    public static final Setting<Long> SYS_INTERVAL =
            define("sys_interval_seconds", BROKER, NUMBER, "10", "Interval between $SYS updates; 0 turns them off");
    public static final Setting<Long> PASSWORD_ITERATIONS = define(
            "password_iterations",
            BROKER,
            NUMBER,
            Integer.toString(PasswordHash.DEFAULT_ITERATIONS),
            "Cost of the hashes of passwords that are set through the HTTP API");
    public static final Setting<Long> FLAPPING_DISCONNECTS = define(
            "flapping_disconnects",
            BROKER,
            NUMBER,
            "0",
            "Bans a client id that disconnects so often in one period; 0 turns this off");
    public static final Setting<Long> FLAPPING_PERIOD =
            define("flapping_period_seconds", BROKER, NUMBER, "60", "The period in which disconnects are counted");
    public static final Setting<Long> FLAPPING_BAN =
            define("flapping_ban_seconds", BROKER, NUMBER, "300", "How long a client id that flaps is banned");
    public static final Map<Limit, Setting<Long>> LIMITS = each(Limit.class, Keys::define);

    public static final Setting<Long> LISTENER_PORT =
            define("port", ONE_LISTENER, NUMBER, null, "The listener's port; required");
    public static final Setting<String> PROTOCOL = define(
            "protocol",
            ONE_LISTENER,
            oneOf("mqtt", "mqtts", "ws", "wss"),
            "mqtt",
            "TCP, TLS, WebSocket or WebSocket over TLS");

    public static final Setting<String> BIND = define("bind", LISTENERS, TEXT, "127.0.0.1", "Address to listen on");
    public static final Setting<Boolean> ALLOW_ANONYMOUS = define(
            "allow_anonymous",
            LISTENERS,
            BOOLEAN,
            null,
            "Admits clients without credentials; if not set, only on loopback with no authentication");
    public static final Setting<List<String>> ALLOWED_ORIGINS =
            define("allowed_origins", LISTENERS, LIST, null, "Origins of the web pages that may connect, or *");
    public static final Setting<List<String>> TRUSTED_PROXIES =
            define("trusted_proxies", LISTENERS, LIST, null, "Addresses or ranges of proxies that send a PROXY header");
    public static final Map<Quota, Setting<Long>> QUOTAS =
            each(Quota.class, quota -> define("max_" + EnumNames.of(quota), LISTENERS, NUMBER, null, quota.meaning()));

    public static final Setting<Long> MAX_QOS =
            define("max_qos", LISTENERS, NUMBER, "2", "The highest QoS at which clients may publish and subscribe");
    public static final Setting<Long> MAX_PAYLOAD_BYTES =
            define("max_payload_bytes", LISTENERS, BYTES, null, "The largest payload that a client may publish");
    public static final Setting<Long> MAX_KEEP_ALIVE =
            define("max_keep_alive_seconds", LISTENERS, NUMBER, null, "The longest keep-alive that a client may have");
    public static final Setting<Boolean> RETAIN_AVAILABLE =
            define("retain_available", LISTENERS, BOOLEAN, "true", "Whether clients may publish retained messages");
    public static final Setting<Boolean> ALLOW_EMPTY_CLIENT_ID =
            define("allow_empty_client_id", LISTENERS, BOOLEAN, "true", "Whether a client without an id is given one");

    public static final Setting<Path> CERTIFICATE =
            define("certificate", LISTENERS, FILE, null, "The server's certificate chain, in PEM");
    public static final Setting<Path> KEY = define(
            "key", LISTENERS, FILE, null, "The server's private key, in PEM; if not set, it is read from certificate");
    public static final Setting<Path> KEYSTORE =
            define("keystore", LISTENERS, FILE, null, "A PKCS#12 file to use instead of certificate and key");
    public static final Setting<Path> INTERMEDIATES = define(
            "intermediates", LISTENERS, FILE, null, "Intermediate certificates to complete the server's chain, in PEM");
    public static final Setting<String> KEY_PASSWORD =
            define("key_password", LISTENERS, TEXT, null, "Password of the key or keystore");
    public static final Setting<String> TLS_MIN_VERSION =
            define("tls_min_version", LISTENERS, oneOf("1.2", "1.3"), "1.2", "The oldest TLS version that is accepted");
    public static final Setting<String> TLS_LIBRARY = define(
            "tls_library", LISTENERS, oneOf("auto", "boringssl", "jdk"), "auto", "The TLS implementation to prefer");
    public static final Setting<Path> CLIENT_CA =
            define("client_ca", LISTENERS, FILE, null, "Asks for client certificates from these authorities, in PEM");
    public static final Setting<String> CLIENT_CERTIFICATE = define(
            "client_certificate",
            LISTENERS,
            oneOf("required", "optional"),
            "required",
            "Whether a client must present a certificate");
    public static final Setting<String> CERTIFICATE_IDENTITY = define(
            "certificate_identity",
            LISTENERS,
            oneOf("common_name", "subject", "none"),
            "common_name",
            "The certificate field that identifies a client in place of a password");
    public static final Setting<Path> CRL_FILE =
            define("crl_file", LISTENERS, FILE, null, "Lists of revoked client certificates, in PEM or DER");

    public static final Setting<Path> PASSWORD_FILE =
            define("password_file", LISTENERS, FILE, null, "Users and their password hashes");
    public static final Setting<Boolean> USER_DATABASE = define(
            "user_database",
            LISTENERS,
            BOOLEAN,
            "false",
            "Whether the built-in users can log in, and the stored rules apply");
    public static final Setting<String> CLIENT_ID_BINDING = define(
            "client_id_binding",
            LISTENERS,
            oneOf("none", "equal", "prefix", "replace"),
            "none",
            "How a client's id must relate to its identity");
    public static final Setting<Path> ACL_FILE =
            define("acl_file", LISTENERS, FILE, null, "Access rules in Mosquitto's format");
    public static final Setting<String> JWT_SECRET =
            define("jwt_secret", LISTENERS, TEXT, null, "Shared secret that verifies JWTs; at least 32 bytes");
    public static final Setting<Path> JWT_PUBLIC_KEY = define(
            "jwt_public_key", LISTENERS, FILE, null, "Public keys that verify JWTs: RSA or EC in PEM, or a JWKS file");
    public static final Setting<String> JWT_JWKS_URL =
            define("jwt_jwks_url", LISTENERS, TEXT, null, "URL of a JWKS whose keys verify JWTs");
    public static final Setting<String> JWT_ISSUER =
            define("jwt_issuer", LISTENERS, TEXT, null, "The issuer that JWTs must name");
    public static final Setting<String> JWT_AUDIENCE =
            define("jwt_audience", LISTENERS, TEXT, null, "An audience that JWTs must name");
    public static final Setting<List<String>> JWT_QUERY_PARAMETERS = define(
            "jwt_query_parameters", LISTENERS, LIST, "token,access_token,jwt", "WebSocket URL parameters for a JWT");
    public static final Setting<String> AUTH_URL =
            define("auth_url", LISTENERS, TEXT, null, "URL of an HTTP service that authenticates clients");
    public static final Setting<List<String>> AUTH_HEADERS =
            define("auth_headers", LISTENERS, LIST, null, "Headers for requests to auth_url, each as \"Name: value\"");
    public static final Setting<Long> AUTH_TIMEOUT_SECONDS =
            define("auth_timeout_seconds", LISTENERS, NUMBER, "5", "How long to wait for a response from auth_url");

    /** The settings that only a listener with TLS uses. */
    public static final List<Setting<?>> FOR_TLS =
            List.copyOf(ALL.subList(ALL.indexOf(CERTIFICATE), ALL.indexOf(CRL_FILE) + 1));

    private Keys() {}

    public static List<Setting<?>> in(Setting.Scope... scopes) {
        return ALL.stream()
                .filter(setting -> List.of(scopes).contains(setting.scope()))
                .toList();
    }

    /** Returns the settings of the top of the file, which are also flags and environment variables. */
    public static List<Setting<?>> top() {
        return in(BROKER, LISTENERS);
    }

    private static <T> Setting<T> define(
            String key, Setting.Scope scope, SettingType<T> type, @Nullable String byDefault, String description) {
        var setting = new Setting<>(key, scope, type, byDefault, description);
        ALL.add(setting);
        return setting;
    }

    private static Setting<Long> define(Limit limit) {
        SettingType<Long> type = limit.name().contains("BYTES") ? BYTES : NUMBER;
        return define(EnumNames.of(limit), BROKER, type, Long.toString(limit.defaultValue()), limit.meaning());
    }

    private static <E extends Enum<E>> Map<E, Setting<Long>> each(
            Class<E> type, Function<E, Setting<Long>> definition) {
        var settings = new EnumMap<E, Setting<Long>>(type);
        EnumSet.allOf(type).forEach(constant -> settings.put(constant, definition.apply(constant)));
        return Collections.unmodifiableMap(settings);
    }
}
