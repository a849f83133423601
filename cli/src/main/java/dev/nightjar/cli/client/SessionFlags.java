package dev.nightjar.cli.client;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.nightjar.mqtt.codec.Connect;
import dev.nightjar.mqtt.codec.MessageView;
import dev.nightjar.mqtt.codec.PacketType;
import dev.nightjar.mqtt.codec.Property;
import dev.nightjar.mqtt.codec.PropertyList;
import dev.nightjar.mqtt.codec.Version;
import java.util.HexFormat;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The flags that make up a client's CONNECT. */
final class SessionFlags {
    @Mixin
    BrokerFlags broker = new BrokerFlags();

    @Mixin
    PropertyFlags properties = new PropertyFlags();

    @Option(
            names = {"-q", "--qos"},
            paramLabel = "0|1|2",
            description = "Default: 0.")
    int qos;

    @Option(
            names = {"-i", "--id"},
            paramLabel = "ID",
            description = "The client id. Default: a random one.")
    @Nullable
    String clientId;

    @Option(
            names = {"-c", "--disable-clean-session"},
            description = "Resume the session, and keep it afterwards. Needs -i.")
    boolean resumes;

    @Option(
            names = {"-x", "--session-expiry"},
            paramLabel = "SECONDS",
            description = "The Session Expiry Interval. Default with -c: for ever.")
    @Nullable
    String sessionExpiry;

    @Option(names = "--will-topic", paramLabel = "TOPIC", description = "Set a will with this topic.")
    @Nullable
    String willTopic;

    @Option(names = "--will-payload", paramLabel = "TEXT", description = "The will's payload.")
    String willPayload = "";

    @Option(names = "--will-qos", paramLabel = "0|1|2", description = "The will's QoS.")
    int willQos;

    @Option(names = "--will-retain", description = "Retain the will.")
    boolean willRetain;

    int qos() {
        return checked(qos);
    }

    private static int checked(int qos) {
        if (qos < 0 || qos > 2) {
            throw new IllegalArgumentException("the QoS must be 0, 1 or 2, not " + qos);
        }
        return qos;
    }

    byte[] encoded(PropertyList list) {
        return PropertyFlags.encoded(list, broker.version());
    }

    /** Connects a client whose waits end after so many seconds. */
    BlockingClient connect(double seconds) {
        return connect(properties.of(PacketType.CONNECT), seconds);
    }

    BlockingClient connect(PropertyList list, double seconds) {
        if (resumes && clientId == null) {
            throw new IllegalArgumentException("-c needs a client id; give one with -i");
        }
        if (sessionExpiry != null
                || (resumes && broker.version() == Version.V5 && !list.read().has(Property.SESSION_EXPIRY))) {
            boolean forever = sessionExpiry == null || sessionExpiry.equals("-1");
            list.add(Property.SESSION_EXPIRY, forever ? Long.toString(Connect.FOREVER) : requireNonNull(sessionExpiry));
        }
        MessageView will = willTopic == null ? null : will(willTopic);
        String id = clientId != null ? clientId : "nj" + randomId();
        return new BlockingClient(
                broker.remote(),
                broker.connectRequest(id, !resumes, encoded(list), will),
                encoded(properties.of(PacketType.DISCONNECT)),
                seconds);
    }

    private MessageView will(String topic) {
        byte[] willProperties = encoded(properties.of(PropertyList.WILL));
        return MessageView.of(topic, checked(willQos), willRetain, willProperties, willPayload.getBytes(UTF_8));
    }

    static String randomId() {
        return HexFormat.of().toHexDigits(ThreadLocalRandom.current().nextLong());
    }
}
