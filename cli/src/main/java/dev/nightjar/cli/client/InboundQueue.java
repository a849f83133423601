package dev.nightjar.cli.client;

import dev.nightjar.api.Message;
import dev.nightjar.mqtt.codec.MessageView;
import dev.nightjar.mqtt.codec.Messages;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;

/** The messages that have arrived for a command and that it has not yet taken. Its caller holds a lock. */
final class InboundQueue {
    private static final int MAX_BYTES = 4 << 20;
    private static final int MESSAGE_OVERHEAD_BYTES = 256;

    record Delivery(Message message, List<Integer> subscriptionIds, int ack, int bytes) {}

    private final ArrayDeque<Delivery> deliveries = new ArrayDeque<>();
    private long bytes;

    boolean hasRoom() {
        return bytes < MAX_BYTES;
    }

    boolean isEmpty() {
        return deliveries.isEmpty();
    }

    void add(MessageView message, int ack) {
        int size = MESSAGE_OVERHEAD_BYTES + message.recordSize();
        deliveries.add(new Delivery(Messages.from(message, 0), Messages.subscriptionIdentifiers(message), ack, size));
        bytes += size;
    }

    List<Delivery> take(long max) {
        var batch = new ArrayList<Delivery>();
        while (batch.size() < max && !deliveries.isEmpty()) {
            bytes -= deliveries.element().bytes;
            batch.add(deliveries.remove());
        }
        return batch;
    }
}
