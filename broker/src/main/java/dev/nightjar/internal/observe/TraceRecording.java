package dev.nightjar.internal.observe;

import dev.nightjar.admin.Fate;
import dev.nightjar.admin.Trace;
import dev.nightjar.admin.TraceEvent;
import dev.nightjar.mqtt.codec.MessageView;
import dev.nightjar.mqtt.topic.FilterSet;
import dev.nightjar.mqtt.topic.Topic;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** One trace, which any thread adds to. */
public final class TraceRecording implements Trace {
    private final @Nullable FilterSet filter;
    private final @Nullable String clientId;
    private final int mostEvents;
    private final Runnable onStop;
    private final List<TraceEvent> events = new ArrayList<>();

    /** The fingerprints of what the client published, whose steps at other clients belong to its trace. */
    private final Set<Integer> published = ConcurrentHashMap.newKeySet();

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

    boolean concerns(String client, MessageView message) {
        return clientId == null
                || clientId.equals(client)
                || (!published.isEmpty() && published.contains(message.fingerprint()));
    }

    void add(TraceEvent event) {
        synchronized (this) {
            if (ending != null) {
                return;
            }
            if (clientId != null && event.fate() == Fate.PUBLISHED) {
                published.add(event.fingerprint());
            }
            events.add(event);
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
