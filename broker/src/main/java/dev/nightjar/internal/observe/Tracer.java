package dev.nightjar.internal.observe;

import dev.nightjar.admin.Fate;
import dev.nightjar.admin.TraceEvent;
import dev.nightjar.mqtt.codec.MessageView;
import dev.nightjar.mqtt.topic.Topic;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One thread's way to the traces that are running. */
public final class Tracer implements Observer {
    private static final int PAYLOAD_BYTES = 200;
    private static final int LONGEST_TEXT = 500;

    private final List<TraceRecording> recordings;
    private final Topic topic = new Topic();

    private Tracer(List<TraceRecording> recordings) {
        this.recordings = recordings;
    }

    /** Returns null for no traces, which is the one check that the publish path makes. */
    public static @Nullable Tracer of(List<TraceRecording> recordings) {
        return recordings.isEmpty() ? null : new Tracer(recordings);
    }

    @Override
    public boolean wantsSteps() {
        return true;
    }

    @Override
    public void onStep(MessageView message, String name, Fate fate, Supplier<String> detail) {
        note(message, name, fate, detail);
    }

    /** Tells whether any step of a message could be recorded. */
    public boolean covers(MessageView message) {
        topic.set(message);
        for (TraceRecording recording : recordings) {
            if (recording.covers(topic)) {
                return true;
            }
        }
        return false;
    }

    /**
     * Records a step, if a trace wants it.
     *
     * @return what records a later step of the same message for the same client, or null if no trace wanted this one
     */
    public @Nullable BiConsumer<Fate, String> note(
            MessageView message, String clientId, Fate fate, Supplier<String> detail) {
        topic.set(message);
        BiConsumer<Fate, String> steps = null;
        for (TraceRecording recording : recordings) {
            if (recording.covers(topic) && recording.concerns(clientId, message)) {
                BiConsumer<Fate, String> own = recorder(recording, message, cut(clientId));
                steps = steps == null ? own : steps.andThen(own);
            }
        }
        if (steps != null) {
            steps.accept(fate, cut(detail.get()));
        }
        return steps;
    }

    private static BiConsumer<Fate, String> recorder(TraceRecording recording, MessageView message, String clientId) {
        int fingerprint = message.fingerprint();
        String name = cut(message.topic());
        int qos = message.qos();
        byte[] start = message.payloadStart(PAYLOAD_BYTES);
        int size = message.payloadLength();
        return (fate, detail) -> recording.add(new TraceEvent(
                System.currentTimeMillis(), fingerprint, name, qos, start, size, clientId, fate, detail));
    }

    private static String cut(String text) {
        return text.length() <= LONGEST_TEXT ? text : text.substring(0, LONGEST_TEXT) + "…";
    }
}
