package dev.nightjar.cli.bench;

import dev.nightjar.mqtt.codec.Ack;
import dev.nightjar.mqtt.codec.Bytes;
import dev.nightjar.mqtt.codec.MessageView;
import dev.nightjar.mqtt.codec.PacketType;
import dev.nightjar.mqtt.codec.Property;
import dev.nightjar.mqtt.codec.PropertyList;
import java.util.BitSet;
import java.util.SplittableRandom;

/** Sends messages that each begin with its number, a sequence number and the time. */
final class Publisher extends BenchClient {
    static final int STAMP_BYTES = 16;
    private static final int TOPIC_DIGITS = 5;
    static final int MAX_TOPICS = 1 << (4 * TOPIC_DIGITS);

    /** The sequence numbers that have arrived, where each message has one recipient. */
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

    Publisher(BenchRun run, int number) {
        super(run, run.name + "p" + number);
        this.number = number;
        load = run.load;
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
        message = MessageView.of(
                run.name + "/" + number + "/" + "a".repeat(TOPIC_DIGITS),
                load.qos,
                load.retain,
                properties.toBytes(),
                new byte[load.size]);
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
        for (int at = message.end() - load.size + STAMP_BYTES; load.random && at + Long.BYTES <= message.end(); ) {
            at = Bytes.putLong(data, at, random.nextLong());
        }
        int topic = load.topics > 1 ? random.nextInt(load.topics) : 0;
        if (load.retain) {
            usedTopics.set(topic);
        }
        if (load.topics > 1) {
            for (int digit = 1; digit <= TOPIC_DIGITS; digit++, topic >>= 4) {
                message.topicData()[message.topicAt() + message.topicLength() - digit] = (byte) ('a' + (topic & 15));
            }
        }
        message.forgetRecord();
        String refusal = session().publish(message);
        if (refusal != null) {
            run.onEnd(refusal);
            return false;
        }
        if (load.aliases) {
            message.setTopic(Bytes.NONE, 0, 0);
        }
        run.stats.sent++;
        return true;
    }

    void fillWindow() {
        fillScheduled = false;
        if (run.isClosedLoop()) {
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
            run.loop.executor().execute(this::fillWindow);
        }
    }

    @Override
    public void onPublished(int ack) {
        acknowledged++;
        run.stats.acknowledged++;
        if (Ack.isFailure(ack)) {
            run.stats.refused++;
            delivered += load.copies();
        }
    }
}
