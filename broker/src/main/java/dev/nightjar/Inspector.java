package dev.nightjar;

import dev.nightjar.internal.commitlog.CommitLog;
import dev.nightjar.internal.session.BrokerLoop;
import dev.nightjar.internal.session.Engine;
import dev.nightjar.internal.state.Retained;
import dev.nightjar.internal.state.Slice;
import dev.nightjar.internal.state.StateView;
import dev.nightjar.mqtt.TopicFilter;
import dev.nightjar.mqtt.codec.Bytes;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Spliterator;
import java.util.Spliterators;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.jspecify.annotations.Nullable;

/** Asks the threads that own the state and the connections, and waits for their answers. */
final class Inspector {
    private static final long PATIENCE_SECONDS = 30;

    private final Engine engine;

    Inspector(Engine engine) {
        this.engine = engine;
    }

    <T> T read(Function<StateView, T> question) {
        return await(engine.log().inspect(question));
    }

    /** Returns a list whose slices are read as they are needed. */
    <T, P> Stream<T> list(P first, BiFunction<StateView, P, Slice<T, P>> slices) {
        return concatenate(first, position -> read(view -> slices.apply(view, position)));
    }

    static <T, P> Stream<T> concatenate(P first, Function<P, Slice<T, P>> slices) {
        var spliterator = new Spliterators.AbstractSpliterator<T>(Long.MAX_VALUE, Spliterator.ORDERED) {
            private Iterator<T> items = Collections.emptyIterator();
            private @Nullable P next = first;

            @Override
            public boolean tryAdvance(Consumer<? super T> action) {
                for (P from; !items.hasNext() && (from = next) != null; ) {
                    Slice<T, P> slice = slices.apply(from);
                    items = slice.items().iterator();
                    next = slice.next();
                }
                boolean more = items.hasNext();
                if (more) {
                    action.accept(items.next());
                }
                return more;
            }
        };
        return StreamSupport.stream(spliterator, false);
    }

    /** Passes a long list to an action a batch at a time, and adds up the counts that it returns. */
    static <T> long sumOverBatches(Stream<T> items, int batchSize, ToLongFunction<List<T>> action) {
        long sum = 0;
        for (Iterator<T> rest = items.iterator(); rest.hasNext(); ) {
            var batch = new ArrayList<T>();
            while (batch.size() < batchSize && rest.hasNext()) {
                batch.add(rest.next());
            }
            sum += action.applyAsLong(batch);
        }
        return sum;
    }

    Stream<Retained.Value> retained(@Nullable String filter) {
        String checked = filter == null ? null : TopicFilter.of(filter).toString();
        return list(Bytes.NONE, (view, position) -> view.retained(checked, position));
    }

    <T> List<T> askLoops(Function<BrokerLoop, T> question) {
        List<CompletableFuture<T>> answers = engine.loops().stream()
                .map(loop -> CompletableFuture.supplyAsync(() -> question.apply(loop), loop.eventLoop()))
                .toList();
        return answers.stream().map(Inspector::await).toList();
    }

    static <T> T await(CompletableFuture<T> answer) {
        try {
            return answer.orTimeout(PATIENCE_SECONDS, TimeUnit.SECONDS).join();
        } catch (CompletionException e) {
            throw e.getCause() instanceof RuntimeException failure ? failure : CommitLog.unavailable();
        }
    }
}
