package dev.nightjar.internal.observe;

import dev.nightjar.admin.Fate;
import dev.nightjar.mqtt.codec.MessageView;
import dev.nightjar.mqtt.topic.Topic;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Records the steps of messages in the traces that are running. Each thread has its own. */
final class Tracer {
    private static final int PAYLOAD_BYTES = 200;
    private static final int LONGEST_TEXT = 500;

    /** Records further steps of one message for one client. */
    interface Steps {
        void record(Fate fate, String detail);
    }

    private final List<TraceRecording> recordings;
    private final Topic topic = new Topic();

    /** Starts at random, so that ids differ from those of other threads and nodes, and from those that are stored. */
    private long lastId = ThreadLocalRandom.current().nextLong(Long.MAX_VALUE / 2);

    Tracer(List<TraceRecording> recordings) {
        this.recordings = recordings;
    }

    /** Gives a message its id if a trace covers its topic, and records who will not get it. */
    void recordPublish(MessageView message, String publisher, Routing routing, boolean logged) {
        if (!covers(message)) {
            return;
        }
        message.setId(++lastId);
        record(message, publisher, Fate.PUBLISHED, () -> "at QoS " + message.qos());
        if (!routing.hasSubscribers()) {
            record(message, publisher, Fate.NO_SUBSCRIBER, () -> "no subscription matches the topic");
        } else if (!logged) { // Otherwise the state machine reports them.
            routing.offlineSubscribers()
                    .forEach(subscriber ->
                            record(message, subscriber, Fate.OFFLINE, () -> "it is offline, and QoS 0 is not queued"));
        }
    }

    /** Records a step, and returns null if no trace wanted it. A message without an id counts as a new one at each step. */
    @Nullable
    Steps record(MessageView message, String client, Fate fate, Supplier<String> detail) {
        if (!covers(message)) {
            return null;
        }
        long id = message.id() != 0 ? message.id() : ++lastId;
        var wanting = new ArrayList<TraceRecording>(0);
        for (TraceRecording recording : recordings) {
            if (recording.covers(topic) && recording.concerns(client, id)) {
                wanting.add(recording);
            }
        }
        if (wanting.isEmpty()) {
            return null;
        }
        var subject = new TraceRecording.Subject(
                id,
                cut(message.topic()),
                message.qos(),
                message.payloadStart(PAYLOAD_BYTES),
                message.payloadLength(),
                cut(client));
        Steps steps = (laterFate, laterDetail) ->
                wanting.forEach(recording -> recording.add(subject, laterFate, laterDetail));
        steps.record(fate, cut(detail.get()));
        return steps;
    }

    private boolean covers(MessageView message) {
        topic.set(message);
        for (TraceRecording recording : recordings) {
            if (recording.covers(topic)) {
                return true;
            }
        }
        return false;
    }

    private static String cut(String text) {
        return text.length() <= LONGEST_TEXT ? text : text.substring(0, LONGEST_TEXT) + "…";
    }
}
