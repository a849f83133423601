package dev.nightjar.testing;

import static io.netty.handler.codec.mqtt.MqttMessageType.CONNACK;
import static io.netty.handler.codec.mqtt.MqttMessageType.PUBACK;
import static io.netty.handler.codec.mqtt.MqttMessageType.PUBCOMP;
import static io.netty.handler.codec.mqtt.MqttMessageType.PUBLISH;
import static io.netty.handler.codec.mqtt.MqttMessageType.PUBREC;
import static io.netty.handler.codec.mqtt.MqttMessageType.PUBREL;
import static io.netty.handler.codec.mqtt.MqttMessageType.SUBACK;
import static org.assertj.core.api.Assertions.assertThat;

import dev.nightjar.api.Message;
import io.netty.handler.codec.mqtt.MqttConnAckMessage;
import io.netty.handler.codec.mqtt.MqttMessage;
import io.netty.handler.codec.mqtt.MqttMessageBuilders;
import io.netty.handler.codec.mqtt.MqttPublishMessage;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A well-behaved client that keeps its half of the session across connections, as the standard asks, and notes what it
 * was promised and what it got. It checks the broker's half as it goes.
 */
public final class Device {
    /** A message by its publisher, QoS and number. Its payload begins with the three. */
    public record Stamp(String publisher, int qos, int number) {
        public static Stamp of(String payload) {
            String[] parts = payload.split(" ", 4);
            return new Stamp(parts[0], Integer.parseInt(parts[1]), Integer.parseInt(parts[2]));
        }
    }

    private static final int MOST_OPEN = 200;

    public final String id;
    public final boolean durable;
    /** What the broker acknowledged, with each message's topic. */
    public final Map<Stamp, String> acknowledged = new LinkedHashMap<>();
    /** Every message and will that it has made. */
    public final Map<Stamp, Message> sent = new HashMap<>();

    /** What the broker refused at the first attempt, and so must never deliver. */
    public final Set<Stamp> refused = new HashSet<>();

    /** What it has sent more than once. */
    public final Set<Stamp> resent = new HashSet<>();

    /** The reason codes of refusals that the test brings about. */
    public Set<Integer> expectedRefusals = Set.of();

    /** If set, each connection has a will of its own. It counts as acknowledged once a later connection is accepted. */
    public String willTopic;

    public int sessionExpirySeconds = -1;

    /** What was passed to the application, in order and with repeats. */
    public final List<Stamp> received = new ArrayList<>();

    final int level;
    private final int receiveMaximum;
    private final String filter;
    private final Map<Integer, Message> unacknowledged = new LinkedHashMap<>();
    private final Set<Integer> toRelease = new LinkedHashSet<>();
    private final Set<Integer> unreleased = new HashSet<>();
    private final Set<Integer> openOnThisConnection = new HashSet<>();
    private final List<MqttMessage> outgoing = new ArrayList<>();

    private Message offeredWill;
    private Message acceptedWill;
    private boolean wantsSubscription = true;
    private TestClient client;
    private boolean connected;
    private boolean hadSession;
    private boolean subscribed;
    private int lastPacketId;
    private int lastNumber;

    /** Makes a device that subscribes to a filter at QoS 2, unless that is null. */
    public Device(String id, int level, boolean durable, int receiveMaximum, String filter) {
        this.id = id;
        this.level = level;
        this.durable = durable;
        this.receiveMaximum = level == 5 ? receiveMaximum : 0xFFFF;
        this.filter = filter;
    }

    /** Connects anew. An old connection is left for the broker to take over. */
    public void connect(Pipe pipe) {
        client = new TestClient(pipe);
        connected = false;
        outgoing.clear();
        openOnThisConnection.clear();
        if (!durable) {
            unacknowledged.clear();
            toRelease.clear();
            unreleased.clear();
            subscribed = false;
        }
        Hello hello = durable ? Hello.of(id).resume().expiry(sessionExpirySeconds) : Hello.of(id);
        if (willTopic != null) {
            offeredWill = stamped(Message.to(willTopic), 2, 0);
            hello.will(offeredWill, 0);
        }
        client.send(hello.level(level).receiveMaximum(receiveMaximum).build());
    }

    private Message stamped(Message.Builder message, int qos, int padding) {
        Message stamped = message.qos(qos)
                .payload(id + " " + qos + " " + ++lastNumber + " " + "x".repeat(padding))
                .build();
        sent.put(Stamp.of(stamped.text()), message.payload("").build());
        return stamped;
    }

    /** Subscribes or unsubscribes. It is ready again once that is answered. */
    public void setSubscribed(boolean wanted) {
        wantsSubscription = wanted;
        subscribed = !wanted;
        requestSubscription();
    }

    private void requestSubscription() {
        outgoing.add(
                wantsSubscription
                        ? Packets.subscribe(0xFFFF, 2 | (level == 5 ? Packets.NO_RETAINED : 0), 0, filter)
                        : MqttMessageBuilders.unsubscribe()
                                .messageId(0xFFFF)
                                .addTopicFilter(filter)
                                .build());
    }

    public boolean isSubscribed() {
        return subscribed;
    }

    public TestClient client() {
        return client;
    }

    public boolean isReady() {
        return connected && !client.hasEnded() && (filter == null || subscribed == wantsSubscription);
    }

    public boolean isIdle() {
        return unacknowledged.isEmpty() && toRelease.isEmpty() && outgoing.isEmpty();
    }

    public int published() {
        return lastNumber;
    }

    /** Queues a message for the next {@link #flush()}, unless too many are open. */
    public void publish(String topic, int qos, boolean retain, int padding) {
        publish(Message.to(topic).retain(retain), qos, padding);
    }

    public void publish(Message.Builder unstamped, int qos, int padding) {
        if (connected && unacknowledged.size() + toRelease.size() < MOST_OPEN) {
            Message message = stamped(unstamped, qos, padding);
            lastPacketId = lastPacketId % 0xFFFF + 1;
            if (qos > 0) {
                unacknowledged.put(lastPacketId, message);
            }
            outgoing.add(Packets.publish(message, lastPacketId, false));
        }
    }

    public boolean flush() {
        MqttMessage[] packets = outgoing.toArray(MqttMessage[]::new);
        outgoing.clear();
        if (packets.length > 0) {
            client.send(packets);
        }
        return packets.length > 0;
    }

    public void handle(MqttMessage packet) {
        switch (packet.fixedHeader().messageType()) {
            case CONNACK -> onConnack((MqttConnAckMessage) packet);
            case SUBACK -> subscribed = true;
            case UNSUBACK -> subscribed = false;
            case PUBLISH -> onPublish(Delivery.of((MqttPublishMessage) packet));
            case PUBACK, PUBREC -> onAcknowledged(packet);
            case PUBREL -> {
                unreleased.remove(Packets.packetId(packet));
                openOnThisConnection.remove(Packets.packetId(packet));
                outgoing.add(Packets.ack(PUBCOMP, Packets.packetId(packet), 0));
            }
            case PUBCOMP ->
                assertThat(toRelease.remove(Packets.packetId(packet)))
                        .as("%s awaited %s", id, packet)
                        .isTrue();
            default ->
                assertThat(Packets.reasonCode(packet))
                        .as("%s got %s", id, packet)
                        .isIn(
                                expectedRefusals.contains(0x97)
                                        ? List.of(0x89, 0x8B, 0x8E, 0x97)
                                        : List.of(0x89, 0x8B, 0x8E));
        }
    }

    private void onConnack(MqttConnAckMessage connack) {
        connected = Packets.reasonCode(connack) == 0;
        if (!connected) {
            return;
        }
        assertThat(connack.variableHeader().isSessionPresent() || !hadSession)
                .as("%s still has its session", id)
                .isTrue();
        hadSession = durable;
        if (acceptedWill != null) {
            acknowledged.put(Stamp.of(acceptedWill.text()), willTopic);
        }
        acceptedWill = offeredWill;
        if (filter != null && subscribed != wantsSubscription) {
            requestSubscription();
        }
        unacknowledged.values().forEach(message -> resent.add(Stamp.of(message.text())));
        toRelease.forEach(packetId -> outgoing.add(Packets.ack(PUBREL, packetId, 0)));
        unacknowledged.forEach((packetId, message) -> outgoing.add(Packets.publish(message, packetId, true)));
    }

    private void onAcknowledged(MqttMessage ack) {
        Message message = unacknowledged.remove(Packets.packetId(ack));
        assertThat(message).as("%s awaited %s", id, ack).isNotNull();

        if (Packets.reasonCode(ack) >= 0x80) {
            assertThat(Packets.reasonCode(ack)).isIn(expectedRefusals);
            if (!resent.contains(Stamp.of(message.text()))) {
                refused.add(Stamp.of(message.text()));
            }
            return;
        }
        acknowledged.put(Stamp.of(message.text()), message.topic());
        if (message.qos() == 2) {
            toRelease.add(Packets.packetId(ack));
            outgoing.add(Packets.ack(PUBREL, Packets.packetId(ack), 0));
        }
    }

    private void onPublish(Delivery delivery) {
        if (delivery.qos() == 2) {
            assertThat(openOnThisConnection.add(delivery.packetId()))
                    .as("packet id is free")
                    .isTrue();
            assertThat(openOnThisConnection.size())
                    .as("Receive Maximum of %s", id)
                    .isLessThanOrEqualTo(receiveMaximum);
        }
        boolean repeat = delivery.qos() == 2 && !unreleased.add(delivery.packetId());
        if (!repeat && !delivery.message().retain()) {
            received.add(Stamp.of(delivery.text()));
        }
        if (delivery.qos() > 0) {
            outgoing.add(Packets.ack(delivery.qos() == 1 ? PUBACK : PUBREC, delivery.packetId(), 0));
        }
    }

    /** Requires that each publisher's messages of one QoS first arrived in order, and those at QoS 2 only once. */
    public void checkOrderAndRepeats() {
        checkOrderAndRepeats(stamp -> false);
    }

    public void checkOrderAndRepeats(Predicate<Stamp> mayBeLate) {
        var seen = new HashSet<Stamp>();
        var latest = new HashMap<String, Integer>();
        for (Stamp stamp : received) {
            if (!seen.add(stamp)) {
                assertThat(stamp.qos).as("%s got %s twice", id, stamp).isEqualTo(1);
            } else if (!mayBeLate.test(stamp)) {
                Integer before = latest.put(stamp.publisher + stamp.qos, stamp.number);
                assertThat(before == null || before < stamp.number)
                        .as("%s got %s after number %s", id, stamp, before)
                        .isTrue();
            }
        }
    }

    /** Returns what a publisher had acknowledged under a topic prefix, past a number, that none of the devices got. */
    public static List<Stamp> missing(Device publisher, String prefix, int afterNumber, Device... subscribers) {
        Set<Stamp> got = Stream.of(subscribers)
                .flatMap(device -> device.received.stream())
                .collect(Collectors.toSet());
        return publisher.acknowledged.entrySet().stream()
                .filter(entry -> entry.getValue().startsWith(prefix)
                        && entry.getKey().number > afterNumber
                        && !got.contains(entry.getKey()))
                .map(Map.Entry::getKey)
                .toList();
    }
}
