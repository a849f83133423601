package dev.nightjar.testing;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.handler.codec.mqtt.MqttMessage;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;

/**
 * Devices publish, stall, drop and return while the loops and a slow commit log run in any order, the disk fails and
 * the power goes. Everything follows from one seed. At the end, each promise of docs/architecture.md is checked.
 */
public final class Simulation {
    private static final List<String> TOPICS =
            List.of("queued/a", "queued/b", "queued/a/deep", "shared/job", "live/x", "state/");

    public final Rig rig = new Rig();
    private final Random random;
    private final boolean faults;
    private final List<Device> publishers = new ArrayList<>();
    private final List<Device> durable = new ArrayList<>();
    private final List<Device> members = new ArrayList<>();
    private final List<Device> watchers = new ArrayList<>();
    private final List<Device> all = new ArrayList<>();
    /** For each watcher, how far each publisher had come when it last subscribed. */
    private final Map<Device, Map<Device, Integer>> watchingSince = new HashMap<>();

    public Simulation(long seed, boolean faults) {
        this.faults = faults;
        random = new Random(seed);
        rig.stepping = true;
        rig.loopCount = 1 + random.nextInt(3);
        for (int i = 0; i < 3; i++) {
            publishers.add(device("publisher" + i, i < 2, null));
            durable.add(device("durable" + i, true, i == 0 ? "queued/a/#" : "queued/#"));
            members.add(device("member" + i, i < 2, "$share/workers/shared/#"));
            watchers.add(device("watcher" + i, false, i == 0 ? "live/#" : "#"));
        }
    }

    private Device device(String id, boolean durable, String filter) {
        var device = new Device(
                id,
                random.nextInt(3) == 0 ? 4 : 5,
                durable,
                random.nextBoolean() ? 1 + random.nextInt(5) : 0xFFFF,
                filter);
        all.add(device);
        return device;
    }

    public void run(int steps) {
        all.forEach(this::connect);
        quiesce();
        rig.store.failWhen(() -> faults && random.nextInt(150) == 0);
        for (int i = 0; i < steps; i++) {
            step();
        }
        rig.store.failWhen(() -> false);
        quiesce();
        checkDeliveries();
        checkRetained();
        checkNothingIsLeft();
    }

    private void step() {
        Device device = pick(all);
        int dice = random.nextInt(1000);
        if (dice < 200) {
            publish(pick(publishers));
        } else if (dice < 400) {
            listen(device);
        } else if (dice < 600) {
            device.flush();
        } else if (dice < 920) {
            int loop = random.nextInt(rig.loopCount);
            for (int tasks = random.nextInt(6); tasks > 0 && rig.runTask(loop); ) {
                tasks--;
            }
        } else if (dice < 970) {
            rig.commit();
        } else if (dice < 985) {
            rig.passMillis(random.nextInt(400));
        } else if (dice < 999) {
            reconnect(device);
        } else if (faults) {
            rig.store.failWhen(() -> false);
            rig.crash(random.nextInt(3));
            rig.store.failWhen(() -> random.nextInt(150) == 0);
            all.forEach(this::connect);
        }
    }

    private void publish(Device publisher) {
        String topic = pick(TOPICS);
        int qos = random.nextInt(3);
        boolean retain = topic.equals("state/");
        for (int count = 1 + random.nextInt(random.nextInt(10) == 0 ? 40 : 3); count > 0; count--) {
            int padding = random.nextInt(200) == 0 ? 70_000 : random.nextInt(4) == 0 ? 300 : 0;
            publisher.publish(retain ? topic + publisher.id : topic, retain ? 2 : qos, retain, padding);
        }
    }

    private boolean listen(Device device) {
        boolean wasReady = device.isReady();
        List<MqttMessage> packets = device.client().poll();
        packets.forEach(device::handle);
        if (!wasReady && device.isReady() && watchers.contains(device)) {
            watchingSince.put(
                    device, publishers.stream().collect(Collectors.toMap(publisher -> publisher, Device::published)));
        }
        if (device.client().hasEnded()) {
            connect(device);
            return true;
        }
        return !packets.isEmpty();
    }

    /** Drops the connection, or leaves it to be taken over. */
    private void reconnect(Device device) {
        if (device.isReady()) {
            if (random.nextBoolean()) {
                device.client().close();
            }
            connect(device);
        }
    }

    private void connect(Device device) {
        if (watchers.contains(device)) {
            checkWatcherOrder(device);
            device.received.clear();
        }
        FakeLink link = rig.link();
        link.holdAtMost(random.nextBoolean() ? 500 : Integer.MAX_VALUE);
        device.connect(link);
    }

    private void quiesce() {
        for (int calm = 0, rounds = 0; calm < 3; rounds++) {
            assertThat(rounds).as("rounds until all is quiet").isLessThan(100_000);
            rig.settle();
            boolean busy = false;
            for (Device device : all) {
                busy |= listen(device);
                busy |= device.flush();
            }
            calm = busy ? 0 : calm + 1;
            rig.passMillis(busy ? 5 : 1000);
        }
        assertThat(all).allMatch(Device::isReady).allMatch(Device::isIdle);
    }

    private void checkDeliveries() {
        durable.forEach(Device::checkOrderAndRepeats);
        watchers.forEach(this::checkWatcherOrder);
        for (Device publisher : publishers) {
            for (Device subscriber : durable) {
                String prefix = subscriber == durable.get(0) ? "queued/a" : "queued/";
                assertThat(Device.missing(publisher, prefix, 0, subscriber))
                        .as("lost for %s", subscriber.id)
                        .isEmpty();
            }
            for (Device watcher : watchers) {
                String prefix = watcher == watchers.get(0) ? "live/" : "";
                assertThat(Device.missing(
                                publisher, prefix, watchingSince.get(watcher).get(publisher), watcher))
                        .as("gaps for %s", watcher.id)
                        .isEmpty();
            }
            // A QoS 2 delivery that has begun ends with a transient member's session.
            assertThat(Device.missing(publisher, "shared/", 0, members.toArray(Device[]::new)))
                    .as("lost for the group")
                    .allMatch(stamp -> stamp.qos() == 2);
        }
        assertThat(members.stream().flatMap(member -> member.received.stream()).filter(stamp -> stamp.qos() != 1))
                .doesNotHaveDuplicates();
    }

    /** What was first published before a watcher subscribed may reach it late, as a resend, and so does not count. */
    private void checkWatcherOrder(Device watcher) {
        Map<Device, Integer> since = watchingSince.getOrDefault(watcher, Map.of());
        since.forEach((publisher, number) ->
                watcher.received.removeIf(stamp -> stamp.publisher().equals(publisher.id) && stamp.number() <= number));
        if (watcher.isReady()) {
            watcher.checkOrderAndRepeats();
        }
    }

    private void checkRetained() {
        rig.stepping = false;
        try (TestClient reader = rig.client("reader").subscribe("state/#", 1)) {
            Map<String, Integer> found = reader.receiveTexts().stream()
                    .map(Device.Stamp::of)
                    .collect(Collectors.toMap(Device.Stamp::publisher, Device.Stamp::number));
            for (Device publisher : publishers) {
                publisher.acknowledged.forEach((stamp, topic) -> {
                    if (topic.startsWith("state/")) {
                        assertThat(found.get(publisher.id))
                                .as("retained for %s", topic)
                                .isGreaterThanOrEqualTo(stamp.number());
                    }
                });
            }
        }
    }

    private void checkNothingIsLeft() {
        assertThat(rig.store.keySpaces())
                .as("bodies and segments once all is delivered")
                .doesNotContain("b", "c", "d", "e");
        all.forEach(device -> device.client().close());
        assertThat(rig.heldBytes()).as("memory once all have left").isZero();
    }

    private <T> T pick(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}
