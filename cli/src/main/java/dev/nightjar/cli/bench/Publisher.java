package dev.nightjar.cli.bench;

import dev.nightjar.mqtt.codec.Ack;
import dev.nightjar.mqtt.codec.Bytes;
import dev.nightjar.mqtt.codec.MessageView;
import dev.nightjar.mqtt.codec.PacketType;
import dev.nightjar.mqtt.codec.Property;
import dev.nightjar.mqtt.codec.PropertyList;
import java.util.BitSet;
import java.util.SplittableRandom;

/** Publishes messages whose payloads begin with the publisher's number, a sequence number and the time. */
final class Publisher extends BenchClient {

    /** The sequence numbers that have been delivered, in the shapes where a message has one recipient. */
    final BitSet seen = new BitSet();

    final BitSet usedTopics = new BitSet();

    private final int number;
    private final Workload load;
    private final MessageView message;
    private final SplittableRandom random;
    private int sent;
    private int acknowledged;
    private long delivered;
    private boolean fillScheduled;
    private boolean keepsWindowFull;

    Publisher(BenchContext context, int number) {
        super(context, context.name() + "p" + number);
        this.number = number;
        load = context.load();
        random = new SplittableRandom(number);
        var properties = new PropertyList(PacketType.PUBLISH);
        if (load.properties) {
            properties
                    .add(Property.RESPONSE_TOPIC, "reply/client")
                    .add(Property.CORRELATION_DATA, "12345678")
                    .add(Property.USER_PROPERTY, "foo", "bar");
        }
        if (load.aliases) {
            properties.add(Property.TOPIC_ALIAS, "1");
        }
        String topic = context.name() + "/" + number + "/" + "a".repeat(Workload.TOPIC_DIGITS);
        message = MessageView.of(topic, load.qos, load.retain, properties.toBytes(), new byte[load.size]);
    }

    int sent() {
        return sent;
    }

    /** Sends one message, if the session has room. */
    boolean send(long nanos) {
        if (!session().hasRoom(load.qos) || sent == Integer.MAX_VALUE) {
            return false;
        }
        byte[] data = message.data();
        Bytes.putLong(data, Bytes.putInt(data, Bytes.putInt(data, message.end() - load.size, number), sent++), nanos);
        for (int at = message.end() - load.size + Workload.STAMP_BYTES;
                load.random && at + Long.BYTES <= message.end(); ) {
            at = Bytes.putLong(data, at, random.nextLong());
        }
        int topic = load.topics > 1 ? random.nextInt(load.topics) : 0;
        if (load.retain) {
            usedTopics.set(topic);
        }
        if (load.topics > 1) {
            for (int digit = 1; digit <= Workload.TOPIC_DIGITS; digit++, topic >>= 4) {
                message.topicData()[message.topicAt() + message.topicLength() - digit] = (byte) ('a' + (topic & 15));
            }
        }
        message.forgetRecord();
        String refusal = session().publish(message);
        if (refusal != null) {
            context.connections().onEnd(refusal);
            return false;
        }
        if (load.aliases) {
            message.setTopic(Bytes.NONE, 0, 0);
        }
        context.stats().sent++;
        return true;
    }

    /** While this is on, it publishes as fast as deliveries and acknowledgements make room in its window. */
    void keepWindowFull(boolean on) {
        keepsWindowFull = on;
        fillWindow();
    }

    private void fillWindow() {
        fillScheduled = false;
        if (keepsWindowFull) {
            long now = System.nanoTime();
            long limit = Math.min(delivered / load.copies(), load.qos == 0 ? sent : acknowledged) + load.window;
            boolean hasRoom = true;
            while (hasRoom && sent < limit) {
                hasRoom = send(now);
            }
        }
    }

    void onDelivered() {
        delivered++;
        onProgress();
    }

    @Override
    public void onProgress() {
        if (!fillScheduled) {
            fillScheduled = true;
            context.loop().execute(this::fillWindow);
        }
    }

    @Override
    public void onPublished(int ack) {
        acknowledged++;
        context.stats().acknowledged++;
        if (Ack.isFailure(ack)) {
            context.stats().refused++;
            delivered += load.copies();
        }
    }
}
