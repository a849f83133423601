package dev.nightjar.cli.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.nightjar.internal.network.RemoteAddress;
import dev.nightjar.mqtt.codec.ConnectRequest;
import dev.nightjar.mqtt.codec.MessageView;
import dev.nightjar.mqtt.codec.Version;
import dev.nightjar.server.tls.ClientTls;
import dev.nightjar.util.Text;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslProvider;
import java.nio.file.Path;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** Which broker to reach, and how to log in. The short flags are those of Mosquitto's clients. */
public final class BrokerFlags {
    private static final int TLS_PORT = 8883;

    @Option(
            names = {"-h", "--host"},
            paramLabel = "HOST",
            description = "Default: localhost.")
    String host = "localhost";

    @Option(
            names = {"-p", "--port"},
            paramLabel = "N",
            description = "Default: 1883, or 8883 with --cafile. Port 8883 means TLS.")
    @Nullable
    Integer port;

    @Option(
            names = "--url",
            paramLabel = "URL",
            description = "Instead of -h and -p: mqtt://, mqtts://, ws:// or wss://.")
    @Nullable
    String url;

    @Option(
            names = {"-V", "--protocol-version"},
            paramLabel = "VERSION",
            description = "5 (the default), 311 or 31.")
    String version = "5";

    @Option(
            names = {"-u", "--username"},
            paramLabel = "NAME",
            description = "The user name.")
    @Nullable
    String username;

    @Option(
            names = {"-P", "--pw"},
            paramLabel = "TEXT",
            description = "The password. Default: the variable MQTT_PASSWORD.")
    @Nullable
    String password;

    @Option(
            names = {"-k", "--keepalive"},
            paramLabel = "SECONDS",
            description = "Default: 60.")
    int keepAliveSeconds = 60;

    @Option(names = "--cafile", paramLabel = "FILE", description = "Use TLS, and trust these authorities.")
    @Nullable
    Path authorities;

    @Option(names = "--cert", paramLabel = "FILE", description = "Use TLS, and present this certificate.")
    @Nullable
    Path certificate;

    @Option(names = "--key", paramLabel = "FILE", description = "The certificate's private key.")
    @Nullable
    Path key;

    private SslProvider tlsLibrary = SslProvider.JDK;

    public void useFastestTls() {
        tlsLibrary = SslContext.defaultClientProvider();
    }

    public RemoteAddress remote() {
        String scheme = Objects.equals(port, TLS_PORT) ? "mqtts://" : "";
        String server = (host.contains(":") ? "[" + host + "]" : host) + (port == null ? "" : ":" + port);
        return remote(url != null ? url : scheme + server);
    }

    public RemoteAddress remote(String address) {
        if (authorities == null && certificate == null && key == null) {
            return new RemoteAddress(address, null);
        }
        ClientTls tls = new ClientTls().library(tlsLibrary).authorities(authorities);
        return new RemoteAddress(
                address, tls.clientCertificate(certificate, key, "").build());
    }

    public Version version() {
        return switch (version.replaceFirst("^mqttv", "").replace(".", "")) {
            case "5", "50" -> Version.V5;
            case "311" -> Version.V3_1_1;
            case "31" -> Version.V3_1;
            default -> throw new IllegalArgumentException("-V must be 5, 311 or 31, not " + Text.quote(version));
        };
    }

    public ConnectRequest connectRequest(
            String clientId, boolean cleanStart, byte[] properties, @Nullable MessageView will) {
        if (keepAliveSeconds < 0 || keepAliveSeconds > 0xFFFF) {
            throw new IllegalArgumentException("-k must be from 0 to 65535");
        }
        if (password != null && username == null && version() != Version.V5) {
            throw new IllegalArgumentException("before MQTT 5, -P needs -u");
        }
        String secret = password != null || username == null ? password : System.getenv("MQTT_PASSWORD");
        byte[] bytes = secret == null ? null : secret.getBytes(UTF_8);
        return new ConnectRequest(
                version(), false, clientId, cleanStart, keepAliveSeconds, properties, will, username, bytes);
    }
}
