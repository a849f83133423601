package dev.nightjar.internal.inprocess;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.nightjar.api.Message;
import dev.nightjar.api.ReasonCode;
import dev.nightjar.api.RefusedException;
import dev.nightjar.api.ReplyTopic;
import dev.nightjar.api.Response;
import dev.nightjar.mqtt.TopicFilter;
import dev.nightjar.mqtt.codec.MessageView;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The requests of one sender that await replies. Each has a random token, as its Correlation Data and in its Response Topic, unless its caller names a {@link ReplyTopic}. */
final class Requests {
    static final int MOST_WAITING = 100_000;
    private static final long GATHERED_BYTES =
            Math.min(32 << 20, Runtime.getRuntime().maxMemory() / 32);
    private static final int REPLY_HEAP_BYTES = 200;

    private final ScheduledExecutorService timers;
    private final Executor callbacks;

    /** Clients' own reply topics are escaped, so none begins like this and none of them may subscribe here. */
    private final String prefix = "$reply/$" + InProcessConnection.randomName() + "/";

    private final Map<String, Waiting> byToken = new ConcurrentHashMap<>();
    private final FixedReplyTopics<Waiting> onFixedTopics = new FixedReplyTopics<>();
    private final AtomicLong gatheredBytes = new AtomicLong();

    private final class Waiting {
        final CompletableFuture<List<Response>> result = new CompletableFuture<>();
        final String token = UUID.randomUUID().toString().replace("-", "");
        final List<Response> replies = new ArrayList<>();
        final long askedAtNanos = System.nanoTime();
        final int wanted;

        @Nullable
        Future<?> timer;

        long bytes;
        Runnable onFinished = () -> {};

        Waiting(int wanted) {
            this.wanted = wanted;
        }

        synchronized void add(Message reply, int size) {
            if (byToken.containsKey(token)) {
                replies.add(new Response(reply, Duration.ofNanos(System.nanoTime() - askedAtNanos)));
                bytes += size;
                boolean tooMuch = gatheredBytes.addAndGet(size) > GATHERED_BYTES;
                if (replies.size() == wanted) {
                    finish(null);
                } else if (tooMuch) {
                    finish(new RefusedException(
                            ReasonCode.QUOTA_EXCEEDED,
                            "the replies that are being gathered exceed " + GATHERED_BYTES + " bytes"));
                }
            }
        }

        synchronized void expireAfter(Duration timeout) {
            Runnable expire = () -> expire(timeout);
            timer = byToken.containsKey(token)
                    ? timers.schedule(expire, timeout.toNanos(), TimeUnit.NANOSECONDS)
                    : null;
        }

        private synchronized void expire(Duration timeout) {
            finish(
                    replies.isEmpty()
                            ? new TimeoutException("no reply came within " + timeout.toMillis() + " ms")
                            : null);
        }

        synchronized void finish(@Nullable Throwable failure) {
            if (byToken.remove(token) != null) {
                gatheredBytes.addAndGet(-bytes);
                if (timer != null) {
                    timer.cancel(false);
                }
                callbacks.execute(() -> {
                    onFinished.run();
                    if (failure == null) {
                        result.complete(List.copyOf(replies));
                    } else {
                        result.completeExceptionally(failure);
                    }
                });
            }
        }
    }

    Requests(ScheduledExecutorService timers, Executor callbacks) {
        this.timers = timers;
        this.callbacks = callbacks;
    }

    String filter() {
        return prefix + "+";
    }

    CompletableFuture<List<Response>> ask(
            Message message,
            int replies,
            Duration timeout,
            Function<Message, CompletableFuture<List<ReasonCode>>> publish) {
        return ask(
                message,
                replies,
                timeout,
                waiting -> message.toBuilder()
                        .responseTopic(prefix + waiting.token)
                        .correlationData(waiting.token.getBytes(UTF_8)),
                publish);
    }

    /** The task runs when the request is over, so that the caller can unsubscribe unless the topic {@link #isAwaited}. */
    CompletableFuture<List<Response>> ask(
            Message message,
            ReplyTopic where,
            int replies,
            Duration timeout,
            Function<Message, CompletableFuture<List<ReasonCode>>> publish,
            Runnable afterwards) {
        if (!where.topic().matches("[^$+#][^+#]*") || where.topic().equals(message.topic())) {
            throw new IllegalArgumentException(
                    "the reply topic must differ from the request's, have no wildcard, and not begin with $");
        }
        TopicFilter.of(where.topic());
        Object key = where.key()
                .apply(message)
                .orElseThrow(() -> new IllegalArgumentException(
                        "the request's payload lacks the field or key that its reply is to match"));
        Function<Waiting, Message.Builder> register = waiting -> {
            waiting.onFinished = () -> {
                onFixedTopics.remove(where, key, waiting);
                afterwards.run();
            };
            onFixedTopics.add(where, key, waiting);
            return message.toBuilder().responseTopic(where.topic());
        };
        return ask(message, replies, timeout, register, publish);
    }

    boolean isAwaited(String topic) {
        return onFixedTopics.isAwaited(topic);
    }

    @SuppressWarnings("FutureReturnValueIgnored") // Its outcome reaches the caller through the request's own.
    private CompletableFuture<List<Response>> ask(
            Message message,
            int replies,
            Duration timeout,
            Function<Waiting, Message.Builder> address,
            Function<Message, CompletableFuture<List<ReasonCode>>> publish) {
        if (replies < 1 || timeout.isNegative() || timeout.isZero() || message.retain()) {
            throw new IllegalArgumentException(
                    "a request needs a time-out and at least one reply, and cannot be retained");
        }
        if (byToken.size() >= MOST_WAITING) {
            return CompletableFuture.failedFuture(new RefusedException(
                    ReasonCode.QUOTA_EXCEEDED, "%,d requests are waiting already".formatted(MOST_WAITING)));
        }
        var waiting = new Waiting(replies);
        byToken.put(waiting.token, waiting);
        try {
            publish.apply(address.apply(waiting)
                            .expiry(message.expiry().orElse(timeout))
                            .build())
                    .whenComplete((receipts, failure) -> {
                        if (failure != null || receipts.getFirst() != ReasonCode.SUCCESS) {
                            waiting.finish(failure != null ? failure : RefusedException.of(receipts.getFirst()));
                        }
                    });
            waiting.expireAfter(timeout);
        } catch (RuntimeException e) {
            byToken.remove(waiting.token);
            waiting.onFinished.run();
            throw e;
        }
        return waiting.result;
    }

    /** A responder that drops the Correlation Data is still recognised by the topic. */
    boolean takeIfReply(Delivery delivery) {
        MessageView view = delivery.view();
        if (!view.topic().startsWith(prefix)) {
            if (onFixedTopics.isAwaited(view.topic())) {
                Message message = delivery.toMessage(view);
                onFixedTopics
                        .answeredBy(message)
                        .forEach(waiting -> waiting.add(message, REPLY_HEAP_BYTES + view.recordSize()));
            }
            return false;
        }
        Message reply = delivery.toMessage(view);
        Waiting waiting = byToken.get(reply.correlationData()
                .map(data -> new String(data, UTF_8))
                .orElseGet(() -> reply.topic().substring(prefix.length())));
        if (waiting != null) {
            waiting.add(reply, REPLY_HEAP_BYTES + view.recordSize());
        }
        return true;
    }

    void failAll(RefusedException why) {
        byToken.values().forEach(waiting -> waiting.finish(why));
    }
}
