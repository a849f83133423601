package dev.nightjar;

import dev.nightjar.access.ClientIdBinding;
import dev.nightjar.access.Policy;
import dev.nightjar.api.Authenticator;
import dev.nightjar.api.Authorizer;
import dev.nightjar.api.Login;
import dev.nightjar.api.NightjarException;
import dev.nightjar.api.Quota;
import dev.nightjar.api.Verdict;
import dev.nightjar.internal.connection.Flapping;
import dev.nightjar.internal.connection.ListenerAccess;
import dev.nightjar.internal.connection.Quotas;
import dev.nightjar.internal.connection.Restrictions;
import dev.nightjar.internal.network.ListenerConfig;
import dev.nightjar.internal.network.Origins;
import dev.nightjar.internal.network.Tls;
import dev.nightjar.internal.registry.AddressRanges;
import dev.nightjar.util.Text;
import io.netty.handler.ipfilter.IpFilterRule;
import io.netty.handler.ssl.ClientAuth;
import io.netty.handler.ssl.SslContext;
import java.net.InetSocketAddress;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;

/** One port to listen on, with its own access settings. Hooks that it does not set are taken from the builder. */
public final class Listener {
    private static final Pattern ORIGIN = Pattern.compile("\\*|null|[A-Za-z][A-Za-z0-9+.-]*://[^/*\\s]+");

    private final Map<Quota, Long> quotas = new EnumMap<>(Quota.class);
    private final boolean webSocket;
    private int port;
    private String host = "127.0.0.1";
    private @Nullable Function<byte[], SslContext> tls;
    private boolean allowAnonymous;
    private boolean userDatabase;
    private @Nullable ClientIdBinding clientIds;
    private @Nullable Authenticator authenticator;
    private @Nullable Authorizer authorizer;
    private @Nullable Policy policy;
    private int maximumQos = Restrictions.NONE.qos();
    private boolean retainAvailable = true;
    private boolean emptyClientIds = true;
    private long maximumPayloadBytes = Restrictions.NONE.payloadBytes();
    private int maximumKeepAliveSeconds;
    private List<String> origins = List.of();
    private List<IpFilterRule> proxies = List.of();

    private Listener(boolean webSocket) {
        this.webSocket = webSocket;
    }

    /** Takes MQTT straight on TCP, on loopback. With port 0 the system picks a free one. */
    public static Listener tcp(int port) {
        return new Listener(false).port(port);
    }

    /** Takes MQTT over WebSocket at any path, on loopback. */
    public static Listener webSocket(int port) {
        return new Listener(true).port(port);
    }

    Listener port(int port) {
        if (port < 0 || port > 0xFFFF) {
            throw new IllegalArgumentException("the port must be from 0 to 65535, not " + port);
        }
        this.port = port;
        return this;
    }

    /** Sets the address to listen on. Any but loopback needs an authenticator or {@link #allowAnonymous()}. */
    public Listener bind(String host) {
        this.host = host;
        return this;
    }

    /** Adds TLS. The supplier is asked for each connection, so it can hand out renewed certificates. */
    public Listener tls(Supplier<SslContext> contexts) {
        return tlsByClientHello(hello -> contexts.get());
    }

    /** Adds TLS with a context of the JDK. Clients are not asked for a certificate. */
    public Listener tls(SSLContext context) {
        SslContext adapted = Tls.adapt(context, false, ClientAuth.NONE);
        return tls(() -> adapted);
    }

    /** Adds TLS with a context of the JDK, and admits only the clients that show a certificate which it trusts. */
    public Listener mutualTls(SSLContext context) {
        SslContext adapted = Tls.adapt(context, false, ClientAuth.REQUIRE);
        return tls(() -> adapted);
    }

    /** Adds TLS with a context that is chosen for each connection, from the body of its ClientHello. The function may block. */
    public Listener tlsByClientHello(Function<byte[], SslContext> contexts) {
        tls = contexts;
        return this;
    }

    /** Says that clients may connect without credentials, also from beyond loopback. */
    public Listener allowAnonymous() {
        allowAnonymous = true;
        return this;
    }

    /** Sets who decides which clients may connect here, in place of the builder's authenticator. */
    public Listener authenticator(Authenticator authenticator) {
        this.authenticator = authenticator;
        return this;
    }

    /**
     * Lets {@linkplain Admin#users() the broker's own users} log in here, and applies the stored access rules. If there is an
     * authenticator, that decides instead, and finds the users in {@link Login#users()}.
     */
    public Listener userDatabase() {
        userDatabase = true;
        return this;
    }

    /** Ties client ids to identities. Clients without an identity are then refused. */
    public Listener clientIdBinding(ClientIdBinding binding) {
        clientIds = binding;
        return this;
    }

    /** Sets the authorizer for this listener's clients, in place of the builder's. */
    public Listener authorizer(Authorizer authorizer) {
        this.authorizer = authorizer;
        return this;
    }

    /** Sets the source of access rules for this listener's clients, in place of the builder's. */
    public Listener policy(Policy policy) {
        this.policy = policy;
        return this;
    }

    /**
     * Admits web pages from these origins only, or with {@code *} from all. Otherwise pages from other machines are
     * admitted only where clients need credentials.
     */
    public Listener allowedOrigins(List<String> allowed) {
        for (String origin : allowed) {
            if (!ORIGIN.matcher(origin).matches()) {
                throw new IllegalArgumentException(
                        Text.quote(origin) + " is no origin such as \"https://app.example.com\", without a path");
            }
        }
        origins = List.copyOf(allowed);
        return this;
    }

    /** Expects a PROXY protocol header from these addresses or ranges, such as {@code 192.0.2.0/24}, and from no other. */
    public Listener trustedProxies(List<String> ranges) {
        proxies = ranges.stream().map(AddressRanges::range).toList();
        return this;
    }

    /** Sets one of the optional limits on connections and rates. */
    public Listener quota(Quota quota, long value) {
        if (value < 1 || value > Integer.MAX_VALUE) {
            throw new IllegalArgumentException("a quota must be from 1 to " + Integer.MAX_VALUE + ", not " + value);
        }
        quotas.put(quota, value);
        return this;
    }

    /** Limits the QoS of messages and subscriptions. A client that publishes above it is disconnected. */
    public Listener maximumQos(int qos) {
        if (qos < 0 || qos > 2) {
            throw new IllegalArgumentException("QoS must be 0, 1 or 2, not " + qos);
        }
        maximumQos = qos;
        return this;
    }

    /** With false, a client that publishes a retained message is disconnected. */
    public Listener retainAvailable(boolean available) {
        retainAvailable = available;
        return this;
    }

    /** With false, a client without an id is refused instead of being given one. */
    public Listener allowEmptyClientId(boolean allowed) {
        emptyClientIds = allowed;
        return this;
    }

    /** Refuses messages and wills with a larger payload. */
    public Listener maximumPayloadBytes(long bytes) {
        maximumPayloadBytes = bytes;
        return this;
    }

    /** Limits the keep-alive. MQTT 5 clients are told to use this one, and older ones that ask for more are refused. */
    public Listener maximumKeepAliveSeconds(int seconds) {
        if (seconds < 1 || seconds > 0xFFFF) {
            throw new IllegalArgumentException("the keep-alive must be from 1 to 65535 seconds, not " + seconds);
        }
        maximumKeepAliveSeconds = seconds;
        return this;
    }

    ListenerConfig toConfig(int number, Listener defaults, @Nullable Flapping flapping) {
        boolean hasDatabase = userDatabase || defaults.userDatabase;
        Authenticator own = authenticator != null ? authenticator : defaults.authenticator;
        var restrictions = new Restrictions(
                maximumQos, retainAvailable, emptyClientIds, maximumPayloadBytes, maximumKeepAliveSeconds);
        var access = new ListenerAccess(
                number + " " + host + " " + port,
                own == null && hasDatabase ? byUserDatabase(allowAnonymous) : own,
                authorizer != null ? authorizer : defaults.authorizer,
                policy != null ? policy : defaults.policy,
                new Quotas(quotas),
                restrictions,
                hasDatabase,
                Objects.requireNonNullElse(clientIds != null ? clientIds : defaults.clientIds, ClientIdBinding.NONE),
                flapping);
        var address = new InetSocketAddress(host, port);
        if (address.isUnresolved()) {
            throw new NightjarException("cannot listen on " + Text.quote(host) + ": there is no such host");
        }
        if (!address.getAddress().isLoopbackAddress() && access.authenticator() == null && !allowAnonymous) {
            throw new NightjarException(
                    "refusing to listen on " + host
                            + " without authentication, since anyone who reaches it could connect; configure authentication or allow anonymous clients (--allow-anonymous)");
        }
        return new ListenerConfig(
                address,
                tls,
                webSocket ? new Origins(origins, access.authenticator() != null && !allowAnonymous) : null,
                proxies,
                access);
    }

    private static Authenticator byUserDatabase(boolean allowAnonymous) {
        return login ->
                allowAnonymous && (login.username() == null || login.username().isEmpty())
                        ? Verdict.allowAnonymously()
                        : login.users().verify(login.username(), login.password());
    }
}
