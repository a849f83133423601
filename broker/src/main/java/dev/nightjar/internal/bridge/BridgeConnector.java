package dev.nightjar.internal.bridge;

import dev.nightjar.admin.BridgeInfo;
import dev.nightjar.admin.SessionInfo;
import dev.nightjar.api.Message;
import dev.nightjar.api.ReasonCode;
import dev.nightjar.internal.commitlog.CommitLog;
import dev.nightjar.internal.connection.PacketChannel;
import dev.nightjar.internal.loop.Connection;
import dev.nightjar.internal.loop.Connections;
import dev.nightjar.internal.loop.Ending;
import dev.nightjar.internal.loop.EventLoop;
import dev.nightjar.internal.session.BrokerLoop;
import dev.nightjar.internal.session.Engine;
import dev.nightjar.internal.session.Session;
import dev.nightjar.mqtt.codec.ConnAck;
import dev.nightjar.mqtt.codec.Messages;
import dev.nightjar.mqtt.io.Link;
import dev.nightjar.mqtt.io.LinkListener;
import dev.nightjar.util.Backoff;
import dev.nightjar.util.Text;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps one bridge connected: it tries the addresses in turn, and waits longer after each round. */
public final class BridgeConnector implements BridgeHandler.Listener {
    private static final Logger LOG = LoggerFactory.getLogger(BridgeConnector.class);
    private static final Ending RETRY_WITH_FULL_CONNECT =
            Ending.byBroker(ReasonCode.SUCCESS, "it tries again with the complete CONNECT");
    private static final Ending STOPPED =
            Ending.byBroker(ReasonCode.ADMINISTRATIVE_ACTION, "the bridge was changed, paused or removed");
    private static final long FIRST_RETRY_MILLIS = 250;
    private static final long NOT_CONNECTED = Long.MIN_VALUE;

    /** A connection that lasted this long was a success, whatever ended it. */
    private static final long STABLE_MILLIS = 4000;

    private final BridgeConfig config;
    private final BridgeState state;
    private final EventLoop loop;
    private final CommitLog log;
    private final Connections connections;
    private final List<RemoteBroker> remotes;
    private final Function<Message, CompletableFuture<?>> publisher;
    private final Backoff backoff;
    private final PoisonMessages poison = new PoisonMessages();

    /** Whether the QoS 2 packet ids that await their PUBREL came from a remote session other than the one now in use. */
    private boolean holdsStalePacketIds;

    private boolean runsOnThisNode;
    private @Nullable Connection connection;
    private @Nullable CompletableFuture<Void> stopped;
    private int lastAcceptedAddress = -1;
    private volatile int address;
    private volatile long connectedAtMillis = NOT_CONNECTED;
    private volatile String lastProblem = "";

    /** The publisher stores the retained "down" state before the bridge's own session is open. */
    public BridgeConnector(
            Engine engine,
            BrokerLoop brokerLoop,
            BridgeConfig config,
            List<Dialer> dialers,
            Function<Message, CompletableFuture<?>> publisher) {
        this.config = config;
        this.publisher = publisher;
        loop = brokerLoop.eventLoop();
        log = engine.log();
        connections = brokerLoop.connections();
        remotes =
                dialers.stream().map(dialer -> new RemoteBroker(dialer, config)).toList();
        state = new BridgeState(
                config,
                engine,
                brokerLoop,
                poison,
                new BridgeDeadLetters(brokerLoop, config, poison),
                remotes.size() == 1);
        backoff = new Backoff(FIRST_RETRY_MILLIS, 1000L * config.longestRetrySeconds());
    }

    public BridgeConfig config() {
        return config;
    }

    public BridgeDeadLetters deadLetters() {
        return state.deadLetters();
    }

    /** Any thread may call this. */
    public BridgeInfo describe(Optional<SessionInfo> session, long deadLetters, String lastRefusal, boolean paused) {
        boolean connected = session.map(SessionInfo::connected).orElse(false);
        String problem = null;
        if (!connected) {
            problem = paused ? "it is paused" : lastProblem.isEmpty() ? "it has not connected yet" : lastProblem;
        } else if (deadLetters > 0) {
            problem = "messages are set aside as dead letters, the latest because " + lastRefusal;
        }
        return new BridgeInfo(
                config.name(),
                remote().dialer().target(),
                connected,
                problem,
                session.map(SessionInfo::queued).orElse(0L),
                deadLetters,
                paused);
    }

    /** Tells whether this node has the connection. Any thread may call this. */
    public boolean isConnectedHere() {
        return connectedAtMillis != NOT_CONNECTED;
    }

    /** Ends the connection for good, and leaves the queue. The result completes once the session is closed. Any thread may call this. */
    public CompletableFuture<Void> stop() {
        var done = new CompletableFuture<Void>();
        loop.execute(() -> {
            stopped = done;
            if (connection == null) {
                done.complete(null);
            } else {
                connection.end(STOPPED);
            }
        });
        return done;
    }

    public void start() {
        loop.execute(this::connect);
    }

    @SuppressWarnings("FutureReturnValueIgnored") // Even a full store must not keep the bridge from working.
    private void connect() {
        if (connections.isStopping() || stopped != null) {
            return;
        }
        boolean ranOnThisNode = runsOnThisNode;
        runsOnThisNode = log.ownsSession(config.sessionId());
        if (!runsOnThisNode) {
            loop.schedule(FIRST_RETRY_MILLIS, this::connect);
        } else if (!ranOnThisNode) {
            remotes.forEach(remote -> remote.setSubscribed(false)); // Another node may have had other rules.
            publisher.apply(Messages.from(config.state(false), 0)).whenComplete((receipts, failure) -> start());
        } else {
            remote().dialer().open(this::onLinked, why -> loop.execute(() -> retry(why)));
        }
    }

    private LinkListener onLinked(Link link) {
        PacketChannel channel = BridgeHandler.start(state, remote(), link, this);
        connection = channel.connection().isEnding() ? null : channel.connection();
        if (stopped != null) {
            channel.connection().end(STOPPED);
        }
        return channel;
    }

    private RemoteBroker remote() {
        return remotes.get(address);
    }

    @Override
    public Optional<Ending> onConnAck(ConnAck connAck) {
        holdsStalePacketIds |=
                !connAck.sessionPresent() || (lastAcceptedAddress >= 0 && lastAcceptedAddress != address);
        lastAcceptedAddress = address;
        return remote().onConnectAccepted(connAck.sessionPresent())
                ? Optional.empty()
                : Optional.of(RETRY_WITH_FULL_CONNECT);
    }

    @Override
    public void onOpened(Session session) {
        if (holdsStalePacketIds) {
            session.inbound().releaseAllPacketIds();
            holdsStalePacketIds = false;
        }
        connectedAtMillis = loop.steadyMillis();
        lastProblem = "";
        LOG.info(
                "The bridge {} is connected to {}{}",
                Text.quote(config.name()),
                remote().dialer().target(),
                config.reportsRemotely() && !remote().takesWill()
                        ? ", which refuses the will that would report its state"
                        : "");
    }

    @Override
    public void onClosed(Ending why) {
        connection = null;
        if (stopped != null) {
            connectedAtMillis = NOT_CONNECTED;
            stopped.complete(null);
        } else if (why.equals(RETRY_WITH_FULL_CONNECT) || (!isConnectedHere() && remote().onConnectFailed(why))) {
            start();
        } else if (!connections.isStopping()) {
            retry(why.equals(Ending.LOST) ? why.cause() : why.reason().describe() + ": " + why.cause());
        }
    }

    private void retry(String why) {
        String problem = remote().dialer().target() + ": " + why;
        (problem.equals(lastProblem) ? LOG.atDebug() : LOG.atWarn())
                .log("The bridge {} is down at {}", Text.quote(config.name()), problem);
        lastProblem = problem;
        // A broker that disconnects at a message is not down, and the other messages are waiting.
        boolean sameAddress = poison.takeQuickRetry();
        boolean wasStable = isConnectedHere() && loop.steadyMillis() - connectedAtMillis >= STABLE_MILLIS;
        connectedAtMillis = NOT_CONNECTED;
        if (wasStable || sameAddress) {
            backoff.reset();
        }
        address = sameAddress ? address : wasStable ? 0 : (address + 1) % remotes.size();
        loop.schedule(sameAddress || address == 0 ? backoff.nextMillis() : 0, this::connect);
    }
}
