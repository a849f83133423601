package dev.nightjar.testing;

import static org.assertj.core.api.Assertions.assertThat;

import dev.nightjar.access.Action;
import dev.nightjar.access.Rules;
import dev.nightjar.api.Client;
import dev.nightjar.api.Message;
import dev.nightjar.internal.store.StoreUsage;
import io.netty.handler.codec.mqtt.MqttMessage;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Devices publish, stall, drop, unsubscribe and return while the loops and a slow commit log run in any order, messages expire
 * and the time of day jumps. Everything follows from one seed. At the end, each promise of docs/architecture.md is checked.
 */
public final class Simulation {
    /** What else goes wrong. */
    public enum Hazard {
        /** The disk fails, and the power goes. */
        FAULTS,
        /** A commit can reach only a part of a crowd of subscribers. */
        SMALL_COMMITS,
        FULL_STORE
    }

    private static final String BRIEF = "brief";
    private static final String FORBIDDEN = "queued/forbidden";
    private static final String UNREADABLE = "queued/b";
    private static final List<String> TOPICS = List.of(
            "queued/a", UNREADABLE, "queued/a/deep", "shared/job", "live/x", "state/", "crowd/x", "fickle/x", BRIEF);
    private static final int ALLOWANCE_BYTES = 4 << 10;
    private static final int SMALL_STORE_BYTES = 400 << 10;
    private static final int LARGEST_PADDING = 70_000;

    public final Rig rig = new Rig();
    private final Random random;
    private final Set<Hazard> hazards;
    private final boolean faults;
    private final boolean syncsInBackground;
    private final List<Device> publishers = new ArrayList<>();
    private final List<Device> mortals = new ArrayList<>();
    private final List<Device> durable = new ArrayList<>();
    private final List<Device> crowd = new ArrayList<>();
    private final List<Device> members = new ArrayList<>();
    private final List<Device> watchers = new ArrayList<>();
    private final List<Device> all = new ArrayList<>();
    private final FickleSubscriber fickle;

    /** May not receive one of the topics that it subscribes to. */
    private final Device restricted;

    /** Subscribes to everything, and is away until the end. */
    private final Device absent = new Device("absent", 5, true, 0xFFFF, "#");

    /** For each watcher, how far each publisher had come when it last subscribed. */
    private final Map<Device, Map<Device, Integer>> watchingSince = new HashMap<>();

    public Simulation(long seed, Set<Hazard> hazards) {
        this.hazards = hazards;
        faults = hazards.contains(Hazard.FAULTS);
        random = new Random(seed);
        syncsInBackground = random.nextBoolean();
        rig.stepping = true;
        rig.loopCount = 1 + random.nextInt(3);
        rig.commitAllowanceBytes = hazards.contains(Hazard.SMALL_COMMITS) ? ALLOWANCE_BYTES : 0;
        rig.store = hazards.contains(Hazard.FULL_STORE) ? new FlakyStore(SMALL_STORE_BYTES) : rig.store;
        rig.policy = Simulation::rulesFor;
        for (int i = 0; i < 3; i++) {
            publishers.add(device("publisher" + i, i < 2, null));
            mortals.add(device("mortal" + i, i < 2, null));
            durable.add(device("durable" + i, true, i == 0 ? "queued/a/#" : "queued/#"));
            members.add(device("member" + i, i < 2, "$share/workers/shared/#"));
            watchers.add(device("watcher" + i, false, i == 0 ? "live/#" : "#"));
        }
        for (int i = 0; i < 20; i++) {
            crowd.add(device("crowd" + i, true, "crowd/#"));
        }
        restricted = device("restricted", true, "queued/#");
        fickle = new FickleSubscriber(device("fickle", true, "fickle/#"), "fickle/", publishers);
        mortals.forEach(mortal -> mortal.willTopic = "crowd/will");
        absent.sessionExpirySeconds = 3600;
    }

    private static Rules rulesFor(Client client) {
        Rules.Builder rules = Rules.builder().deny(Action.PUBLISH, FORBIDDEN);
        if (client.id().equals("restricted")) {
            rules.deny(Action.RECEIVE, UNREADABLE);
        }
        return rules.allow(Action.ALL, "#").build();
    }

    private Device device(String id, boolean durable, String filter) {
        var device = new Device(
                id,
                random.nextInt(3) == 0 ? 4 : 5,
                durable,
                random.nextBoolean() ? 1 + random.nextInt(5) : 0xFFFF,
                filter);
        device.expectedRefusals = hazards.contains(Hazard.FULL_STORE) ? Set.of(0x87, 0x97) : Set.of(0x87);
        all.add(device);
        return device;
    }

    public void run(int steps) {
        all.add(absent);
        all.forEach(this::connect);
        quiesce();
        all.remove(absent);
        absent.client().close();
        rig.settle();
        setFailing(faults);
        for (int i = 0; i < steps; i++) {
            step();
            checkBounds();
        }
        setFailing(false);
        bringBackAbsent();
        checkDeliveries();
        checkWithheld();
        checkRetained();
        checkNothingIsLeft();
    }

    private void setFailing(boolean failing) {
        rig.store.failWhen(() -> failing && random.nextInt(150) == 0);
    }

    /** First the brief messages that are under way arrive and expire, unless a full store keeps them out. */
    private void bringBackAbsent() {
        if (!hazards.contains(Hazard.FULL_STORE)) {
            quiesce();
        }
        all.add(absent);
        connect(absent);
        quiesce();
    }

    private void step() {
        rig.store.syncsInBackground = syncsInBackground;
        Device device = pick(all);
        device = crowd.contains(device) ? pick(all) : device;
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
        } else if (dice < 960) {
            rig.commit();
        } else if (dice < 967) {
            fickle.step();
        } else if (dice < 969) {
            rig.reviewAccess();
        } else if (dice < 970) {
            jumpWallClock();
        } else if (dice < 985) {
            rig.passMillis(random.nextInt(400));
        } else if (dice < 999) {
            reconnect(random.nextInt(4) == 0 ? pick(mortals) : device);
        } else if (faults) {
            setFailing(false);
            rig.crash(random.nextInt(3));
            setFailing(true);
            all.forEach(this::connect);
        }
    }

    /** A jump that a crash follows at once cannot be told from time that has passed, so the broker gets a moment to store it. */
    private void jumpWallClock() {
        setFailing(false);
        rig.passSeconds(1);
        rig.settle();
        rig.jumpWallClock(TimeUnit.HOURS.toMillis(random.nextBoolean() ? 2 : -2));
        rig.settle();
        setFailing(faults);
    }

    /** A commit may end with one whole burst, and the store may use its reserve. */
    private void checkBounds() {
        if (hazards.contains(Hazard.SMALL_COMMITS)) {
            assertThat(rig.store.largestWriteBytes())
                    .as("the largest commit")
                    .isLessThan(16 * ALLOWANCE_BYTES + 4 * LARGEST_PADDING);
        }
        StoreUsage usage = rig.store.usage();
        assertThat(usage.usedBytes())
                .as("the store")
                .isLessThan(usage.capacityBytes() + usage.reserveBytes() + 2 * LARGEST_PADDING);
        assertThat(rig.heldBytes()).as("the connections' memory").isLessThan(rig.heapBytes / 4);
    }

    private void publish(Device publisher) {
        String topic = random.nextInt(50) == 0 ? FORBIDDEN : pick(TOPICS);
        int qos = random.nextInt(3);
        boolean retain = topic.equals("state/");
        for (int count = 1 + random.nextInt(random.nextInt(10) == 0 ? 40 : 3); count > 0; count--) {
            int padding = random.nextInt(200) == 0 ? LARGEST_PADDING : random.nextInt(4) == 0 ? 300 : 0;
            Message.Builder message =
                    Message.to(retain ? topic + publisher.id : topic).retain(retain);
            if (topic.equals(BRIEF) || topic.equals("queued/a")) {
                message.expiry(Duration.ofSeconds(topic.equals(BRIEF) ? 2 : 3600));
            }
            publisher.publish(message, retain ? 2 : qos, padding);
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
        Stream.of(durable, crowd, List.of(absent, restricted))
                .flatMap(List::stream)
                .forEach(device -> device.checkOrderAndRepeats(this::mayBeLate));
        fickle.check();
        watchers.forEach(this::checkWatcherOrder);
        for (Device publisher :
                Stream.concat(publishers.stream(), mortals.stream()).toList()) {
            durable.forEach(subscriber ->
                    checkGot(subscriber, publisher, subscriber == durable.get(0) ? "queued/a" : "queued/", 0));
            crowd.forEach(subscriber -> checkGot(subscriber, publisher, "crowd/", 0));
            checkGot(restricted, publisher, "queued/a", 0);
            checkGot(absent, publisher, "", 0);
        }
        for (Device publisher : publishers) {
            watchers.forEach(watcher -> checkGot(
                    watcher,
                    publisher,
                    watcher == watchers.get(0) ? "live/" : "",
                    watchingSince.get(watcher).get(publisher)));
            // A QoS 2 delivery that has begun ends with a transient member's session.
            assertThat(Device.missing(publisher, "shared/", 0, members.toArray(Device[]::new)))
                    .as("lost for the group")
                    .allMatch(stamp -> stamp.qos() == 2);
        }
        assertThat(members.stream().flatMap(member -> member.received.stream()).filter(stamp -> stamp.qos() != 1))
                .doesNotHaveDuplicates();
    }

    /** MQTT 3.1.1 has no way to refuse a forbidden message, and a will cannot be refused when even the reserve is full. */
    private void checkGot(Device subscriber, Device publisher, String prefix, int afterNumber) {
        assertThat(Device.missing(publisher, prefix, afterNumber, subscriber))
                .as("lost for %s", subscriber.id)
                .allMatch(stamp -> List.of(BRIEF, FORBIDDEN).contains(publisher.acknowledged.get(stamp))
                        || (mortals.contains(publisher) && hazards.contains(Hazard.FULL_STORE)));
    }

    private void checkWithheld() {
        Set<Device.Stamp> received =
                all.stream().flatMap(device -> device.received.stream()).collect(Collectors.toSet());
        for (Device publisher : publishers) {
            assertThat(publisher.refused).as("refused, yet delivered").noneMatch(received::contains);
            assertThat(sentWhere(publisher, message -> message.topic().equals(FORBIDDEN)))
                    .noneMatch(received::contains);
            assertThat(sentWhere(publisher, message -> message.topic().equals(UNREADABLE)))
                    .noneMatch(Set.copyOf(restricted.received)::contains);
            if (publisher.level == 5 && !hazards.contains(Hazard.FULL_STORE)) {
                assertThat(sentWhere(publisher, message -> message.topic().equals(BRIEF)))
                        .as("expired, yet delivered")
                        .noneMatch(Set.copyOf(absent.received)::contains);
            }
        }
    }

    private static Stream<Device.Stamp> sentWhere(Device publisher, Predicate<Message> test) {
        return publisher.sent.keySet().stream().filter(stamp -> test.test(publisher.sent.get(stamp)));
    }

    /** What was first published before a watcher subscribed may reach it late, as a resend, and so does not count. */
    private void checkWatcherOrder(Device watcher) {
        Map<Device, Integer> since = watchingSince.getOrDefault(watcher, Map.of());
        since.forEach((publisher, number) ->
                watcher.received.removeIf(stamp -> stamp.publisher().equals(publisher.id) && stamp.number() <= number));
        if (watcher.isReady()) {
            watcher.checkOrderAndRepeats(this::mayBeLate);
        }
    }

    /** A message that expired or was refused, and whose answer was lost, is sent again behind later ones. */
    private boolean mayBeLate(Device.Stamp stamp) {
        return publishers.stream()
                .anyMatch(publisher -> publisher.resent.contains(stamp)
                        && (hazards.contains(Hazard.FULL_STORE)
                                || publisher.sent.get(stamp).topic().equals(BRIEF)));
    }

    private void checkRetained() {
        rig.stepping = false;
        try (TestClient reader = rig.client("reader").subscribe("state/#", 1)) {
            Map<String, Integer> found = reader.receiveTexts().stream()
                    .map(Device.Stamp::of)
                    .collect(Collectors.toMap(Device.Stamp::publisher, Device.Stamp::number));
            for (Device publisher : publishers) {
                publisher.acknowledged.forEach((stamp, topic) -> {
                    if (topic.startsWith("state/")
                            && !mayBeLate(new Device.Stamp(publisher.id, 2, found.getOrDefault(publisher.id, 0)))) {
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
                .doesNotContain("b", "c", "d", "e", "f");
        all.forEach(device -> device.client().close());
        assertThat(rig.heldBytes()).as("memory once all have left").isZero();
    }

    private <T> T pick(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}
