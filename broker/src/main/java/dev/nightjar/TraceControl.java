package dev.nightjar;

import dev.nightjar.admin.Trace;
import dev.nightjar.api.ReasonCode;
import dev.nightjar.api.RefusedException;
import dev.nightjar.internal.observe.SeenTopics;
import dev.nightjar.internal.observe.TraceRecording;
import dev.nightjar.internal.session.Engine;
import dev.nightjar.internal.state.Retained;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Switches tracing and the sampling of topics on, and off again when their time is up. */
final class TraceControl {
    private static final int MOST_TRACES = 8;
    private static final long SAMPLING_SECONDS = 30;
    private static final long SEEN_BYTES = 16 << 20;

    private final Engine engine;
    private final ScheduledExecutorService timer;
    private final List<TraceRecording> recordings = new ArrayList<>();
    private @Nullable SeenTopics seen;
    private @Nullable Future<?> samplingEnd;

    TraceControl(Engine engine, ScheduledExecutorService timer) {
        this.engine = engine;
        this.timer = timer;
    }

    @SuppressWarnings("FutureReturnValueIgnored") // Ending a trace twice does no harm.
    Trace trace(@Nullable String filter, @Nullable String clientId, Duration duration, int mostEvents) {
        var recording = new TraceRecording(filter, clientId, mostEvents, () -> timer.execute(this::dropEnded));
        CompletableFuture<Void> started = start(recording);
        // Weakly, so that a trace that ended early is not kept for the rest of its time.
        var running = new WeakReference<>(recording);
        timer.schedule(
                () -> Optional.ofNullable(running.get()).ifPresent(trace -> trace.end("its time is up")),
                duration.toMillis(),
                TimeUnit.MILLISECONDS);
        try {
            Inspector.await(started);
        } catch (RuntimeException e) {
            recording.stop();
            throw e;
        }
        return recording;
    }

    private synchronized CompletableFuture<Void> start(TraceRecording recording) {
        recordings.removeIf(other -> other.ending().isPresent());
        if (recordings.size() >= MOST_TRACES) {
            throw new RefusedException(ReasonCode.QUOTA_EXCEEDED, MOST_TRACES + " traces are running already");
        }
        recordings.add(recording);
        return engine.trace(List.copyOf(recordings));
    }

    @SuppressWarnings("FutureReturnValueIgnored") // Nobody waits for tracing to end.
    private synchronized void dropEnded() {
        recordings.removeIf(recording -> recording.ending().isPresent());
        engine.trace(List.copyOf(recordings));
    }

    /** Returns what has been seen, and keeps sampling on for a while. */
    synchronized SeenTopics seenTopics() {
        if (samplingEnd != null) {
            samplingEnd.cancel(false);
        }
        samplingEnd = timer.schedule(this::stopSampling, SAMPLING_SECONDS, TimeUnit.SECONDS);
        if (seen == null) {
            seen = new SeenTopics(
                    Math.min(SEEN_BYTES, engine.settings().heapBytes() / 32),
                    Retained.PREVIEW_BYTES,
                    engine.now().millis());
            engine.sample(seen);
        }
        return seen;
    }

    private synchronized void stopSampling() {
        seen = null;
        engine.sample(null);
    }
}
