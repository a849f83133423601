package dev.nightjar.internal.observe;

import dev.nightjar.admin.Fate;
import dev.nightjar.admin.Trace;
import dev.nightjar.admin.TraceEvent;
import dev.nightjar.mqtt.topic.FilterSet;
import dev.nightjar.mqtt.topic.Topic;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** One trace, which any thread adds to. */
public final class TraceRecording implements Trace {
    /** The message and the client that a step is about. */
    record Subject(long messageId, String topic, int qos, byte[] payloadStart, int payloadBytes, String client) {}

    private final @Nullable FilterSet filter;
    private final @Nullable String clientId;
    private final int mostEvents;
    private final Runnable onStop;
    private final List<TraceEvent> events = new ArrayList<>();

    /** Numbers the messages of this trace from 1, by their ids. */
    private final Map<Long, Integer> numbers = new HashMap<>();

    /** The ids of what the traced client published. Their steps at other clients belong to its trace too. */
    private final Set<Long> published = ConcurrentHashMap.newKeySet();

    private volatile @Nullable String ending;

    public TraceRecording(@Nullable String filter, @Nullable String clientId, int mostEvents, Runnable onStop) {
        this.filter = filter == null ? null : FilterSet.of(filter);
        this.clientId = clientId;
        this.mostEvents = mostEvents;
        this.onStop = onStop;
    }

    boolean covers(Topic topic) {
        return ending == null && (filter == null || filter.match(topic, null, null) != 0);
    }

    boolean concerns(String client, long messageId) {
        return clientId == null || clientId.equals(client) || (!published.isEmpty() && published.contains(messageId));
    }

    void add(Subject subject, Fate fate, String detail) {
        synchronized (this) {
            if (ending != null) {
                return;
            }
            if (clientId != null && fate == Fate.PUBLISHED) {
                published.add(subject.messageId);
            }
            int number = numbers.computeIfAbsent(subject.messageId, _ -> numbers.size() + 1);
            events.add(new TraceEvent(
                    System.currentTimeMillis(),
                    number,
                    subject.topic,
                    subject.qos,
                    subject.payloadStart,
                    subject.payloadBytes,
                    subject.client,
                    fate,
                    detail));
            if (events.size() < mostEvents) {
                return;
            }
        }
        end("it has its %,d events".formatted(mostEvents));
    }

    @Override
    public synchronized List<TraceEvent> events(int from, int most) {
        int first = Math.min(from, events.size());
        return List.copyOf(events.subList(first, first + Math.min(most, events.size() - first)));
    }

    @Override
    public Optional<String> ending() {
        return Optional.ofNullable(ending);
    }

    @Override
    public void stop() {
        end("it was stopped");
    }

    public void end(String why) {
        synchronized (this) {
            if (ending != null) {
                return;
            }
            ending = why;
        }
        onStop.run();
    }
}
