package dev.nightjar.state;

import dev.nightjar.queue.Run;
import dev.nightjar.topic.Audience;
import dev.nightjar.topic.Matcher;
import dev.nightjar.topic.Topic;
import dev.nightjar.wire.Grant;
import dev.nightjar.wire.Publication;

/** Cuts a publisher's records into runs that have one audience and are treated alike, and finds that audience. */
final class RunMatcher {
    /** Bounds what a feed makes of one run, since it stamps every message with its publisher. */
    private static final long MOST_STAMP_BYTES = 2 << 20;

    private final Step step;
    private final Topic topic = new Topic();
    private final Matcher<Holder> matcher;

    /** One of the latest run's messages. */
    final Publication message = new Publication();

    /** The audience of the latest run. */
    final Audience<Holder> audience;

    /** The lanes of the index that the latest run matched. */
    long lanes;

    RunMatcher(Step step) {
        this.step = step;
        matcher = new Matcher<>(step.index, topic);
        audience = new Audience<>(matcher, Lanes.HOLDING);
    }

    /** Finds the longest run that begins at a record. */
    Run next(Publisher publisher, byte[] records, int from) {
        String sender = publisher.clientId();
        int to = match(records, from);
        lanes = matcher.match();
        audience.update(sender);
        int qos = message.qos();
        long expiresAt = message.expiresAt();
        boolean retain = message.retain();
        boolean removes = removesRetained();
        long longest = step.bounds.commits().format1()
                ? (retain ? 1 : Long.MAX_VALUE)
                : MOST_STAMP_BYTES / publisher.stampBytes();
        int count = 1;
        for (; count < longest && to < records.length; count++) {
            int next = match(records, to);
            if (message.retain() != retain
                    || removesRetained() != removes
                    || message.qos() != qos
                    || message.expiresAt() != expiresAt
                    || !audience.isCurrent(sender)) {
                message.read(records, from);
                break;
            }
            to = next;
        }
        return new Run(0, count, qos, expiresAt, Grant.UNCHANGED, null, records, from, to);
    }

    boolean removesRetained() {
        return message.retain() && message.payloadLength() == 0;
    }

    private int match(byte[] records, int at) {
        int next = message.read(records, at);
        topic.set(message);
        matcher.match();
        return next;
    }

    /** Estimates what it costs to add the latest run to all of its queues. */
    long fanOutBytes(Run run, Publisher publisher) {
        long bytes = 0;
        for (int i = 0; i < audience.size(); i++) {
            Holder holder = audience.recipient(i);
            bytes += holder.queues(run.qos(), audience.grant(i)) ? holder.takingBytes(run, publisher) : 0;
        }
        return bytes;
    }
}
