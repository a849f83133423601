package dev.nightjar.cli.bench;

import dev.nightjar.api.ReasonCode;
import dev.nightjar.mqtt.codec.Bytes;
import dev.nightjar.mqtt.codec.ConnAck;
import dev.nightjar.mqtt.codec.MessageView;
import dev.nightjar.mqtt.codec.SubAck;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.stream.Stream;

/** Subscribes, and checks each delivery. */
final class Subscriber extends BenchClient {
    private static final int FILTERS_PER_PACKET = 100;

    private final int number;
    private final Workload load;
    private final List<Publisher> publishers;
    /** The highest sequence number from each publisher. In a pair there is only one. */
    private final int[] latest;

    private final List<BitSet> seen;
    private int unanswered;
    private long readAtNanos;

    Subscriber(BenchContext context, int number, List<Publisher> publishers) {
        super(context, context.name() + "s" + number);
        this.number = number;
        this.publishers = publishers;
        load = context.load();
        latest = new int[load.shape == Workload.Shape.PAIRS ? 1 : load.publishers()];
        seen = Stream.generate(BitSet::new)
                .limit(load.shape == Workload.Shape.ALL ? latest.length : 0)
                .toList();
    }

    @Override
    public void onWelcome(ConnAck connAck) {
        var filters = new ArrayList<String>();
        filters.add(
                switch (load.shape) {
                    case PAIRS, IDLE -> context.name() + "/" + number + "/+";
                    case ALL -> context.name() + "/#";
                    case SHARED -> "$share/" + context.name() + "/" + context.name() + "/#";
                });
        for (int extra = number; extra < load.filters; extra += load.subscribers()) {
            filters.add(context.name() + (extra % 2 == 0 ? "/+/x" + extra : "/x" + extra + "/#"));
        }
        for (int from = 0; from < filters.size(); from += FILTERS_PER_PACKET) {
            unanswered++;
            subscribe(filters.subList(from, Math.min(filters.size(), from + FILTERS_PER_PACKET)), load.qos);
        }
    }

    void churn(long serial) {
        String filter = context.name() + "/+/churn" + serial;
        subscribe(List.of(filter), load.qos);
        session().unsubscribe(filter);
    }

    @Override
    public void onSubscribed(SubAck suback) {
        for (byte code : suback.codes()) {
            if (code < 0) {
                context.connections()
                        .onEnd("a subscription was refused with "
                                + ReasonCode.of(code & 0xFF).describe());
            }
        }
        if (--unanswered == 0) {
            context.connections().onReady();
        }
    }

    @Override
    public void onMessage(MessageView message, int ack) {
        session().acknowledge(ack);
        byte[] data = message.data();
        int at = message.end() - load.size;
        int from = message.payloadLength() == load.size ? Bytes.getInt(data, at) : -1;
        boolean paired = load.shape == Workload.Shape.PAIRS;
        int sequence =
                from < 0 || from >= load.publishers() || (paired && from != number) ? -1 : Bytes.getInt(data, at + 4);
        if (sequence < 0 || sequence >= publishers.get(from).sent()) {
            context.stats().corrupt++;
            return;
        }
        Publisher publisher = publishers.get(from);
        int slot = paired ? 0 : from;
        readAtNanos = readAtNanos == 0 ? System.nanoTime() : readAtNanos;
        BitSet received = seen.isEmpty() ? publisher.seen : seen.get(from);
        if (context.stats().count(received, sequence, latest[slot], readAtNanos - Bytes.getLong(data, at + 8))) {
            latest[slot] = Math.max(latest[slot], sequence);
            publisher.onDelivered();
        }
    }

    @Override
    public void onProgress() {
        readAtNanos = 0;
    }
}
