package dev.nightjar;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.nightjar.bridge.BridgeTopic;
import dev.nightjar.internal.bridge.BridgeConfig;
import dev.nightjar.internal.network.Tls;
import dev.nightjar.mqtt.codec.Version;
import dev.nightjar.util.Text;
import io.netty.handler.ssl.ClientAuth;
import io.netty.handler.ssl.SslContext;
import java.util.ArrayList;
import java.util.List;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;

/**
 * Describes a bridge to a remote broker.
 *
 * <pre>{@code
 * Bridge.to("cloud", "mqtts://mqtt.example.com")
 *         .topic(BridgeTopic.of(Direction.OUT, "sensors/#").withPrefixes("", "sites/cabin/"))
 * }</pre>
 */
public final class Bridge {
    private final String name;
    private final List<String> addresses;
    private final List<BridgeTopic> topics = new ArrayList<>();
    private Version version = Version.V5;
    private String clientId;
    private @Nullable String username;
    private byte @Nullable [] password;
    private @Nullable SslContext tls;
    private int keepAliveSeconds = 60;
    private int longestRetrySeconds = 10;
    private @Nullable String stateTopic;
    private boolean reportsRemotely = true;
    private boolean retains = true;
    private boolean cleanSession;
    private boolean setsBridgeBit = true;
    private @Nullable String serverName;
    private boolean paused;
    private String description = "";

    private Bridge(String name, List<String> addresses) {
        if (!name.matches("[^/+#\\p{Cntrl}]{1,100}") || addresses.isEmpty()) {
            throw new IllegalArgumentException(
                    "a bridge needs an address, and a name of up to 100 characters without /, + or #");
        }
        this.name = name;
        this.addresses = addresses;
        clientId = name;
    }

    /** Begins a bridge. Its queue is stored under its name. Further addresses are tried when the first does not answer. */
    public static Bridge to(String name, String... addresses) {
        return new Bridge(name, List.of(addresses));
    }

    /** Adds topics. Where several rules match, the first names the topic. */
    public Bridge topic(BridgeTopic topic) {
        topics.add(topic);
        return this;
    }

    /** Sets the protocol: 5, which is the default, 4 for MQTT 3.1.1, or 3 for 3.1. */
    public Bridge protocolLevel(int level) {
        version = Version.ofLevel(level);
        return this;
    }

    /** Sets the client id at the remote broker, where it must be unique. The default is the bridge's name. */
    public Bridge clientId(String id) {
        if (id.isEmpty()) {
            throw new IllegalArgumentException("a bridge's client id cannot be empty");
        }
        clientId = id;
        return this;
    }

    /** Sets the user name for logging in at the remote broker. */
    public Bridge username(String user) {
        username = user;
        return this;
    }

    /** Sets the password for logging in at the remote broker. */
    public Bridge password(String secret) {
        password = secret.getBytes(UTF_8);
        return this;
    }

    /** Sets the authorities to trust, the certificate to show and any ALPN. The trust manager is asked to verify the host name. */
    public Bridge tls(SslContext context) {
        tls = context;
        return this;
    }

    /** Like {@link #tls(SslContext)}, with a context of the JDK. */
    public Bridge tls(SSLContext context) {
        return tls(Tls.adapt(context, true, ClientAuth.NONE));
    }

    /** Sets the keep-alive, which is 60 s by default. The bridge reconnects after one and a half times that of silence. */
    public Bridge keepAliveSeconds(int seconds) {
        keepAliveSeconds = seconds(seconds);
        return this;
    }

    /** Sets the limit to which the wait between attempts doubles. */
    public Bridge longestRetrySeconds(int seconds) {
        longestRetrySeconds = seconds(seconds);
        return this;
    }

    private static int seconds(int seconds) {
        if (seconds < 1 || seconds > 0xFFFF) {
            throw new IllegalArgumentException("the time must be from 1 to 65535 seconds, not " + seconds);
        }
        return seconds;
    }

    /** Sets where the state is retained, instead of {@code $SYS/broker/connection/<client id>/state}. */
    public Bridge stateTopic(String topic) {
        stateTopic = topic;
        return this;
    }

    /** Sets whether the state is published at the remote broker too, as it is by default. */
    public Bridge reportsRemotely(boolean reports) {
        reportsRemotely = reports;
        return this;
    }

    /** With false, outgoing messages lose their retain flag. */
    public Bridge retains(boolean keepsFlag) {
        retains = keepsFlag;
        return this;
    }

    /** With true, the remote broker is asked to keep no session, so incoming messages do not wait there during an outage. */
    public Bridge cleanSession(boolean clean) {
        cleanSession = clean;
        return this;
    }

    /** With false, a bridge before MQTT 5 connects as a plain client, without Mosquitto's bridge bit. */
    public Bridge bridgeBit(boolean sets) {
        setsBridgeBit = sets;
        return this;
    }

    /** Sets the name that TLS asks for and expects in the certificate, in place of the address's host. */
    public Bridge serverName(String name) {
        serverName = name;
        return this;
    }

    /** With true, the bridge does not connect, while its queue goes on filling. */
    public Bridge paused(boolean isPaused) {
        paused = isPaused;
        return this;
    }

    /** Sets any text that {@link Definitions#bridges()} is to return with the bridge. */
    public Bridge description(String text) {
        description = text;
        return this;
    }

    @Nullable
    SslContext tlsContext() {
        return tls;
    }

    /** Throws {@link IllegalArgumentException} if the bridge is not valid. */
    BridgeDefinition toDefinition() {
        var definition = new BridgeDefinition(toConfig(), addresses, serverName, tls != null, paused, description);
        addresses.forEach(address -> definition.remote(address, tls));
        return definition;
    }

    private BridgeConfig toConfig() {
        if (topics.isEmpty()) {
            throw new IllegalArgumentException("the bridge " + Text.quote(name) + " has no topic");
        }
        if (password != null && username == null && version != Version.V5) {
            throw new IllegalArgumentException("before MQTT 5, a password needs a user name");
        }
        var config = new BridgeConfig(
                name,
                List.copyOf(topics),
                version,
                clientId,
                username,
                password,
                keepAliveSeconds,
                longestRetrySeconds,
                stateTopic != null ? stateTopic : "$SYS/broker/connection/" + clientId + "/state",
                reportsRemotely,
                retains,
                cleanSession,
                setsBridgeBit);
        config.state(false); // Throws if the topic is not valid.
        return config;
    }
}
