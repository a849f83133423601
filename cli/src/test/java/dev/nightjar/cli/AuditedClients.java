package dev.nightjar.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.nightjar.testing.Device;
import dev.nightjar.testing.Hello;
import dev.nightjar.testing.TestClient;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.Stream;

/** A mix of publishers, subscribers and a shared group, and the audit of what they were promised. */
final class AuditedClients {
    private static final List<String> TOPICS = List.of("queued/a", "queued/b", "shared/job", "state/");

    final List<Device> publishers = List.of(
            new Device("p5", 5, true, 100, null),
            new Device("p4", 4, true, 100, null),
            new Device("transient", 5, false, 100, null));
    final List<Device> subscribers =
            List.of(new Device("s5", 5, true, 500, "queued/#"), new Device("s4", 4, true, 0, "queued/#"));
    final List<Device> members = List.of(
            new Device("m1", 5, true, 20, "$share/g/shared/#"), new Device("m2", 4, true, 0, "$share/g/shared/#"));
    final List<Device> all =
            Stream.of(publishers, subscribers, members).flatMap(List::stream).toList();

    private final Random random;

    AuditedClients(Random random) {
        this.random = new Random(random.nextLong());
    }

    void publish() {
        for (Device publisher : publishers) {
            String topic = TOPICS.get(random.nextInt(TOPICS.size()));
            boolean retain = topic.equals("state/");
            int qos = retain ? 2 : 1 + random.nextInt(2);
            for (int count = random.nextInt(4); count > 0; count--) {
                publisher.publish(
                        retain ? topic + publisher.id : topic, qos, retain, random.nextInt(10) == 0 ? 3000 : 20);
            }
        }
    }

    /** Tells whether anything came. */
    static boolean exchange(Device device) {
        var packets = device.client().poll();
        packets.forEach(device::handle);
        device.flush();
        return !packets.isEmpty();
    }

    List<Device.Stamp> missing() {
        var missing = new ArrayList<Device.Stamp>();
        for (Device publisher : publishers) {
            subscribers.forEach(subscriber -> missing.addAll(Device.missing(publisher, "queued/", 0, subscriber)));
            missing.addAll(Device.missing(publisher, "shared/", 0, members.toArray(Device[]::new)));
        }
        return missing;
    }

    int acknowledged() {
        return publishers.stream()
                .mapToInt(publisher -> publisher.acknowledged.size())
                .sum();
    }

    void audit(int port) {
        assertThat(missing()).isEmpty();
        subscribers.forEach(Device::checkOrderAndRepeats);
        List<Device.Stamp> shared = members.stream()
                .flatMap(member -> member.received.stream())
                .filter(stamp -> stamp.qos() == 2)
                .toList();
        assertThat(Set.copyOf(shared).size())
                .as("distinct QoS 2 messages for the group")
                .isEqualTo(shared.size());
        try (TestClient reader = TestClient.connect(port, Hello.of("reader"))) {
            for (Device publisher : publishers) {
                int newest = publisher.acknowledged.entrySet().stream()
                        .filter(entry -> entry.getValue().startsWith("state/"))
                        .mapToInt(entry -> entry.getKey().number())
                        .max()
                        .orElseThrow();
                String retained =
                        reader.subscribe("state/" + publisher.id, 0).receive().text();
                assertThat(Device.Stamp.of(retained).number()).isGreaterThanOrEqualTo(newest);
            }
        }
    }
}
