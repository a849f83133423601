package dev.nightjar.internal.observe;

import static java.util.Objects.requireNonNull;

import dev.nightjar.admin.Fate;
import dev.nightjar.admin.Metric;
import dev.nightjar.api.Client;
import dev.nightjar.api.Discard;
import dev.nightjar.api.Events;
import dev.nightjar.api.Message;
import dev.nightjar.internal.hooks.Hooks;
import dev.nightjar.mqtt.codec.MessageView;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One thread's observer. It passes what it hears on to the metrics, the event hooks, the discard counts and any running traces. */
public final class BrokerObserver implements Observer {
    private final DiscardCounts discards;
    private final @Nullable Events events;
    private final @Nullable BiConsumer<Client, Message> publishListener;

    /** The discards of this turn by client id, which are reported together because a flood can cause very many. */
    private final Map<String, Map<Discard, long[]>> newDiscards = new LinkedHashMap<>();

    // Null while nobody is looking.
    private @Nullable Tracer tracer;
    private @Nullable Sampler sampler;
    private boolean wantsMessages;

    private long sockets;
    private long connects;
    private long messagesIn;
    private long messagesOut;
    private long payloadBytesIn;
    private long payloadBytesOut;

    public BrokerObserver(
            DiscardCounts discards, @Nullable Events events, @Nullable BiConsumer<Client, Message> publishListener) {
        this.discards = discards;
        this.events = events;
        this.publishListener = publishListener;
        updateWantsMessages();
    }

    /** Records for exactly these traces from now on. */
    public void trace(List<TraceRecording> recordings) {
        tracer = recordings.isEmpty() ? null : new Tracer(recordings);
        updateWantsMessages();
    }

    /** Starts sampling topics or, with null, stops. */
    public void sample(@Nullable SeenTopics seen) {
        sampler = seen == null ? null : new Sampler(seen);
        updateWantsMessages();
    }

    private void updateWantsMessages() {
        wantsMessages = tracer != null || sampler != null || publishListener != null;
    }

    boolean wantsMessages() {
        return wantsMessages;
    }

    @Nullable
    Tracer tracer() {
        return tracer;
    }

    @Nullable
    Sampler sampler() {
        return sampler;
    }

    @Nullable
    BiConsumer<Client, Message> publishListener() {
        return publishListener;
    }

    @Override
    public boolean wantsSteps() {
        return tracer != null;
    }

    @Override
    public void onStep(MessageView message, String name, Fate fate, Supplier<String> detail) {
        if (tracer != null) {
            tracer.record(message, name, fate, detail);
        }
    }

    public void onSocketOpened() {
        sockets++;
    }

    public void onClientAccepted() {
        connects++;
    }

    void onReceived(MessageView message) {
        messagesIn++;
        payloadBytesIn += message.payloadLength();
    }

    void onSent(MessageView message) {
        messagesOut++;
        payloadBytesOut += message.payloadLength();
    }

    public void onDiscarded(String clientId, Discard cause, long count) {
        newDiscards.computeIfAbsent(clientId, _ -> new EnumMap<>(Discard.class))
                .computeIfAbsent(cause, _ -> new long[1])[0] += count;
    }

    void emit(Consumer<Events> event) {
        if (events != null) {
            Hooks.call("An event listener", () -> event.accept(requireNonNull(events)));
        }
    }

    /** Reports the discards so far. An event loop calls this before it sends the acknowledgements of a turn. */
    public void reportDiscards() {
        if (!newDiscards.isEmpty()) {
            newDiscards.forEach((clientId, counts) -> counts.forEach((cause, count) -> {
                discards.add(clientId, cause, count[0]);
                emit(listener -> listener.discarded(clientId, cause, count[0]));
            }));
            newDiscards.clear();
        }
    }

    public void tick() {
        if (sampler != null) {
            sampler.tick();
        }
    }

    public Map<Metric, Long> metrics() {
        return Map.of(
                Metric.SOCKETS,
                sockets,
                Metric.CONNECTS,
                connects,
                Metric.MESSAGES_RECEIVED,
                messagesIn,
                Metric.MESSAGES_SENT,
                messagesOut,
                Metric.PAYLOAD_BYTES_RECEIVED,
                payloadBytesIn,
                Metric.PAYLOAD_BYTES_SENT,
                payloadBytesOut);
    }
}
