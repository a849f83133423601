package dev.nightjar.internal.session;

import dev.nightjar.admin.BridgeInfo;
import dev.nightjar.admin.SessionInfo;
import dev.nightjar.api.Limit;
import dev.nightjar.api.Message;
import dev.nightjar.api.ReasonCode;
import dev.nightjar.internal.bridge.BridgeConfig;
import dev.nightjar.internal.network.Dialer;
import dev.nightjar.internal.origin.OwnIds;
import dev.nightjar.mqtt.codec.ConnAck;
import dev.nightjar.mqtt.codec.Connect;
import dev.nightjar.mqtt.codec.ConnectRequest;
import dev.nightjar.mqtt.codec.Messages;
import dev.nightjar.mqtt.codec.Property;
import dev.nightjar.mqtt.codec.Via;
import dev.nightjar.mqtt.codec.Writer;
import dev.nightjar.util.Text;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps one bridge connected: dials its addresses in turn, and waits longer after each round. */
public final class Bridging {
    static final Ending SECOND_THOUGHTS = Ending.byBroker(ReasonCode.SUCCESS, "it tries again with a whole CONNECT");

    private static final Logger LOG = LoggerFactory.getLogger(Bridging.class);
    private static final long FIRST_RETRY_MILLIS = 250;
    private static final long NOT_CONNECTED = Long.MIN_VALUE;
    /** A connection that lasted this long was a success, whatever ended it. */
    private static final long STEADY_MILLIS = 4000;

    final BridgeConfig plan;
    final HangUps hangUps = new HangUps();
    public final BridgeLetters letters;
    /** Whether the QoS 2 packet ids that await their PUBREL came from a session other than the one now in use. */
    boolean holdsForeignIds;

    private final Loop loop;
    private final List<FarSide> addresses;
    private final Function<Message, CompletableFuture<?>> publish;
    private boolean inCharge;
    private volatile int address;
    private int lastWelcomedAt = -1;
    private long retryMillis = FIRST_RETRY_MILLIS;
    private volatile long connectedAtMillis = NOT_CONNECTED;
    private volatile String lastComplaint = "";

    public Bridging(Loop loop, BridgeConfig plan, List<Dialer> dials, Function<Message, CompletableFuture<?>> publish) {
        this.publish = publish;
        this.loop = loop;
        this.plan = plan;
        letters = new BridgeLetters(loop, plan, hangUps);
        addresses = dials.stream().map(dial -> new FarSide(dial, plan)).toList();
    }

    /** Returns the client id of a bridge's local session. */
    public static String sessionId(BridgeConfig plan) {
        return OwnIds.BRIDGE + plan.name();
    }

    public String name() {
        return plan.name();
    }

    /** Any thread may call this. */
    public BridgeInfo describe(Optional<SessionInfo> session, long deadLetters, String lastRefusal) {
        boolean connected = session.map(SessionInfo::connected).orElse(false);
        String problem = null;
        if (!connected) {
            problem = lastComplaint.isEmpty() ? "it has not connected yet" : lastComplaint;
        } else if (deadLetters > 0) {
            problem = "messages are set aside as dead letters, the latest because " + lastRefusal;
        }
        return new BridgeInfo(
                plan.name(),
                farSide().dial.target(),
                connected,
                problem,
                session.map(SessionInfo::queued).orElse(0L),
                deadLetters);
    }

    /** Tells whether this node has the connection. Any thread may call this. */
    public boolean isConnectedHere() {
        return connectedAtMillis != NOT_CONNECTED;
    }

    public void start() {
        loop.post(this::dial);
    }

    @SuppressWarnings("FutureReturnValueIgnored") // Even a full store must not keep the bridge from working.
    private void dial() {
        if (loop.isStopped()) {
            return;
        }
        boolean wasInCharge = inCharge;
        inCharge = loop.isInChargeOf(sessionId(plan));
        if (!inCharge) {
            loop.timers.at(loop.steadyMillis + FIRST_RETRY_MILLIS, this::dial);
        } else if (!wasInCharge) {
            addresses.forEach(side -> side.subscribed = false); // Another node may have had other rules.
            publish.apply(Messages.from(plan.state(false), 0)).whenComplete((receipts, failure) -> start());
        } else {
            farSide().dial.open(link -> loop.open(link, Access.forProgram(), this), why -> loop.post(() -> retry(why)));
        }
    }

    boolean hasOneAddress() {
        return addresses.size() == 1;
    }

    FarSide farSide() {
        return addresses.get(address);
    }

    ConnectRequest greeting() {
        Settings settings = loop.engine.settings;
        Writer properties =
                Via.offer().property(Property.RECEIVE_MAXIMUM).u16((int) settings.limit(Limit.RECEIVE_MAXIMUM));
        if (!plan.cleanSession()) {
            properties.property(Property.SESSION_EXPIRY).u32(Connect.FOREVER);
        }
        if (settings.limit(Limit.PACKET_BYTES) != Connect.LARGEST_PACKET) {
            properties.property(Property.MAXIMUM_PACKET_SIZE).u32(settings.limit(Limit.PACKET_BYTES));
        }
        return new ConnectRequest(
                plan.version(),
                farSide().takesBridgeBit(),
                plan.clientId(),
                plan.cleanSession(),
                plan.keepAliveSeconds(),
                properties.toBytes(),
                farSide().takesWill() ? plan.state(false) : null,
                plan.username(),
                plan.password());
    }

    /** Hears the other broker's CONNACK, and tells whether to go on. */
    boolean welcomed(ConnAck connAck) {
        holdsForeignIds |= !connAck.sessionPresent() || (lastWelcomedAt >= 0 && lastWelcomedAt != address);
        farSide().subscribed &= connAck.sessionPresent();
        lastWelcomedAt = address;
        return farSide().keeps();
    }

    void connected() {
        connectedAtMillis = loop.steadyMillis;
        lastComplaint = "";
        LOG.info(
                "The bridge {} is connected to {}{}",
                Text.quote(plan.name()),
                farSide().dial.target(),
                plan.reportsRemotely() && !farSide().takesWill()
                        ? ", which refuses the will that would report its state"
                        : "");
    }

    void ended(Ending why) {
        if (why.equals(SECOND_THOUGHTS) || (!isConnectedHere() && farSide().adapt(why))) {
            start();
        } else if (!loop.isStopped()) {
            retry(why.equals(Ending.LOST) ? why.cause() : why.reason().describe() + ": " + why.cause());
        }
    }

    private void retry(String why) {
        String complaint = farSide().dial.target() + ": " + why;
        (complaint.equals(lastComplaint) ? LOG.atDebug() : LOG.atWarn())
                .log("The bridge {} is down at {}", Text.quote(plan.name()), complaint);
        lastComplaint = complaint;
        // A broker that hangs up at a message is not down, and the other messages are waiting.
        boolean retriesAtOnce = hangUps.takeQuickRetry();
        long lastedMillis = isConnectedHere() ? loop.steadyMillis - connectedAtMillis : 0;
        connectedAtMillis = NOT_CONNECTED;

        if (lastedMillis >= STEADY_MILLIS || retriesAtOnce) {
            retryMillis = FIRST_RETRY_MILLIS;
        }
        address = retriesAtOnce ? address : lastedMillis >= STEADY_MILLIS ? 0 : (address + 1) % addresses.size();
        long waitMillis = 0;
        if (retriesAtOnce || address == 0) {
            // Spread out, so that a fleet does not return all at once.
            waitMillis = ThreadLocalRandom.current().nextLong(retryMillis / 2, retryMillis + 1);
            retryMillis = Math.min(2 * retryMillis, 1000L * plan.longestRetrySeconds());
        }
        loop.timers.at(loop.steadyMillis + waitMillis, this::dial);
    }
}
