package dev.nightjar.testing;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** A durable device that subscribes and unsubscribes by turns, and knows what it must and must not get. */
final class FickleSubscriber {
    final Device device;
    private final String prefix;
    private final List<Device> publishers;
    private final Set<Device.Stamp> owed = new HashSet<>();
    private final Set<Device.Stamp> unwanted = new HashSet<>();

    /** How far each publisher had come when the last change was known to be answered. */
    private Map<Device, Integer> since;

    FickleSubscriber(Device device, String prefix, List<Device> publishers) {
        this.device = device;
        this.prefix = prefix;
        this.publishers = publishers;
    }

    /** Only a message that was both made and acknowledged between two changes has a certain fate. */
    void step() {
        if (device.isReady() && since == null) {
            since = publishers.stream().collect(Collectors.toMap(publisher -> publisher, Device::published));
        } else if (device.isReady()) {
            since.forEach((publisher, number) ->
                    (device.isSubscribed() ? owed : unwanted).addAll(Device.missing(publisher, prefix, number)));
            since = null;
            device.setSubscribed(!device.isSubscribed());
        }
    }

    /** A message may come while it is unsubscribed, and be sent again later. */
    void check() {
        device.checkOrderAndRepeats(
                stamp -> publishers.stream().anyMatch(publisher -> publisher.resent.contains(stamp)));

        assertThat(Set.copyOf(device.received)).containsAll(owed).noneMatch(unwanted::contains);
    }
}
