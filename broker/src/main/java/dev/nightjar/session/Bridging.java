package dev.nightjar.session;

import dev.nightjar.api.Limit;
import dev.nightjar.api.ReasonCode;
import dev.nightjar.bridge.BridgePlan;
import dev.nightjar.io.Dial;
import dev.nightjar.state.Command;
import dev.nightjar.wire.Connect;
import dev.nightjar.wire.Greeting;
import dev.nightjar.wire.Property;
import dev.nightjar.wire.Text;
import dev.nightjar.wire.Version;
import dev.nightjar.wire.Via;
import dev.nightjar.wire.Writer;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps one bridge connected: dials its addresses in turn, waits longer after each round, and remembers what it learnt. */
public final class Bridging {
    private static final Logger LOG = LoggerFactory.getLogger(Bridging.class);
    private static final long FIRST_RETRY_MILLIS = 250;
    /** A connection that lasted this long was a success, whatever ended it. */
    private static final long STEADY_MILLIS = 4000;

    private static final Set<ReasonCode> REFUSALS_OF_WILLS = Set.of(
            ReasonCode.NOT_AUTHORIZED,
            ReasonCode.TOPIC_NAME_INVALID,
            ReasonCode.RETAIN_NOT_SUPPORTED,
            ReasonCode.QOS_NOT_SUPPORTED);

    final BridgePlan plan;
    final Suspicion suspicion = new Suspicion();
    /** The address at which this process has made all its subscriptions, or -1. */
    int subscribedAt = -1;

    private final Loop loop;
    private final List<Dial> addresses;
    private int address;
    private long retryMillis = FIRST_RETRY_MILLIS;
    private long connectedAtMillis = -1;
    private boolean usesBridgeBit;
    private boolean leavesWill;
    private String lastComplaint = "";

    public Bridging(Loop loop, BridgePlan plan, List<Dial> addresses) {
        this.loop = loop;
        this.plan = plan;
        this.addresses = addresses;
        usesBridgeBit = plan.version() != Version.V5;
        leavesWill = plan.reportsRemotely();
    }

    /** Returns the client id of a bridge's local session. */
    public static String sessionId(BridgePlan plan) {
        return Command.KeepBridges.ID_PREFIX + plan.name();
    }

    public void start() {
        loop.post(this::dial);
    }

    private void dial() {
        if (!loop.isStopped()) {
            addresses
                    .get(address)
                    .open(link -> loop.open(link, Access.forProgram(), this), why -> loop.post(() -> retry(why)));
        }
    }

    int address() {
        return address;
    }

    Greeting greeting() {
        Settings settings = loop.engine.settings;
        Writer properties = Via.offer()
                .property(Property.SESSION_EXPIRY)
                .u32(Connect.FOREVER)
                .property(Property.RECEIVE_MAXIMUM)
                .u16((int) settings.limit(Limit.RECEIVE_MAXIMUM));
        if (settings.limit(Limit.PACKET_BYTES) != Connect.LARGEST_PACKET) {
            properties.property(Property.MAXIMUM_PACKET_SIZE).u32(settings.limit(Limit.PACKET_BYTES));
        }
        return new Greeting(
                plan.version(),
                usesBridgeBit,
                plan.clientId(),
                false,
                plan.keepAliveSeconds(),
                properties.toBytes(),
                leavesWill ? plan.state(false) : null,
                plan.username(),
                plan.password());
    }

    void connected() {
        connectedAtMillis = loop.steadyMillis;
        lastComplaint = "";
        LOG.info(
                "The bridge {} is connected to {}",
                Text.quote(plan.name()),
                addresses.get(address).target());
    }

    void ended(Ending why) {
        if (connectedAtMillis < 0) {
            adaptGreeting(why);
        }
        if (!loop.isStopped()) {
            retry(why.equals(Ending.LOST) ? why.cause() : why.reason().describe() + ": " + why.cause());
        }
    }

    /** A broker that dislikes the bridge bit or the will does not say so exactly, so attempts alternate. */
    private void adaptGreeting(Ending why) {
        if (why.reason() == ReasonCode.UNSUPPORTED_PROTOCOL_VERSION) {
            usesBridgeBit = !usesBridgeBit && plan.version() != Version.V5;
        } else if (REFUSALS_OF_WILLS.contains(why.reason())) {
            leavesWill = !leavesWill && plan.reportsRemotely();
        }
    }

    private void retry(String why) {
        String complaint = addresses.get(address).target() + ": " + why;
        (complaint.equals(lastComplaint) ? LOG.atDebug() : LOG.atWarn())
                .log("The bridge {} is down at {}", Text.quote(plan.name()), complaint);
        lastComplaint = complaint;
        if (connectedAtMillis >= 0 && loop.steadyMillis - connectedAtMillis >= STEADY_MILLIS) {
            retryMillis = FIRST_RETRY_MILLIS;
        }
        address = connectedAtMillis >= 0 ? 0 : (address + 1) % addresses.size();
        connectedAtMillis = -1;
        // Spread out, so that a fleet does not return all at once.
        long waitMillis = address > 0 ? 0 : ThreadLocalRandom.current().nextLong(retryMillis / 2, retryMillis + 1);
        retryMillis = address > 0 ? retryMillis : Math.min(2 * retryMillis, 1000L * plan.longestRetrySeconds());
        loop.timers.at(loop.steadyMillis + waitMillis, this::dial);
    }
}
