package dev.nightjar;

import dev.nightjar.admin.BridgeInfo;
import dev.nightjar.admin.DeadLetter;
import dev.nightjar.admin.SessionInfo;
import dev.nightjar.internal.bridge.BridgeConnector;
import dev.nightjar.internal.session.Engine;
import dev.nightjar.internal.time.Clock;
import dev.nightjar.util.Backoff;
import dev.nightjar.util.Text;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Counts one bridge's dead letters, and retries those whose cause may pass. Each round tries the oldest letter of each topic or,
 * in case that one is at fault, the newest. Where the remote broker takes it, the topic's other letters follow in order.
 */
final class BridgeRetries implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(BridgeRetries.class);
    private static final int MOST_TOPICS = 10_000;
    private static final int AT_ONCE = 256;
    private static final long SHORTEST_WAIT_MILLIS = 1000;
    private static final long LONGEST_WAIT_MILLIS = 10_000;

    /** Where the remote broker refuses by disconnecting, each round costs connections. */
    private static final long LONGEST_WAIT_AFTER_POISON_MILLIS = 300_000;

    /** A letter, without its payload. */
    private record Letter(String id, String topic) {}

    final DeadLetters letters;
    private final BridgeConnector bridge;
    private final Inspector inspector;
    private final String sessionId;
    private final Thread thread;
    private final Semaphore newLetters = new Semaphore(0);
    private final AtomicLong count = new AtomicLong();
    private volatile String lastReason = "";
    private long failingSinceMillis = Clock.SYSTEM.steadyMillis();

    BridgeRetries(BridgeConnector bridge, Engine engine, ThreadFactory threads) {
        this.bridge = bridge;
        inspector = new Inspector(engine);
        sessionId = bridge.config().sessionId();
        letters = new DeadLetters(engine, sessionId, bridge.deadLetters().topic(), this::forgetPoisonMessages);
        bridge.deadLetters().setListener(reason -> {
            lastReason = reason;
            count.incrementAndGet();
            newLetters.release(newLetters.availablePermits() == 0 ? 1 : 0);
        });
        thread = threads.newThread(this::run);
        thread.start();
    }

    String name() {
        return bridge.config().name();
    }

    BridgeInfo describe(Optional<SessionInfo> session, boolean paused) {
        return bridge.describe(session, count.get(), lastReason, paused);
    }

    private void run() {
        try {
            while (true) {
                try {
                    roundAndWait();
                } catch (RuntimeException e) {
                    LOG.debug("The dead letters of the bridge {} cannot be retried now", Text.quote(name()), e);
                    Thread.sleep(SHORTEST_WAIT_MILLIS);
                }
            }
        } catch (InterruptedException e) {
            LOG.debug("The bridge {} retries no more", Text.quote(name()));
        }
    }

    private void roundAndWait() throws InterruptedException {
        long began = Clock.SYSTEM.steadyMillis();
        newLetters.drainPermits();
        var oldest = new LinkedHashMap<String, Letter>();
        var newest = new LinkedHashMap<String, Letter>();
        survey(oldest, newest);
        boolean metPoison = false;
        if (!oldest.isEmpty() && bridge.isConnectedHere()) {
            metPoison = forgetPoisonMessages();
            Set<String> taken = retry(List.copyOf(oldest.values()));
            forgetPoisonMessages();
            taken.addAll(retry(newest.values().stream()
                    .filter(letter -> !taken.contains(letter.topic))
                    .toList()));
            if (!taken.isEmpty()) {
                retryAll(taken);
                failingSinceMillis = Clock.SYSTEM.steadyMillis();
                survey(oldest, newest);
            }
        }
        long now = Clock.SYSTEM.steadyMillis();
        long longest = metPoison ? LONGEST_WAIT_AFTER_POISON_MILLIS : LONGEST_WAIT_MILLIS;
        // The wait grows with the time since the last success, and leaves the bridge most of its time for other
        // messages.
        long wait = Math.min(longest, Math.max(SHORTEST_WAIT_MILLIS, (now - failingSinceMillis) / 4));
        Thread.sleep(Math.max(wait, Math.min(LONGEST_WAIT_AFTER_POISON_MILLIS, 4 * (now - began))));
        if (count.get() == 0) {
            newLetters.tryAcquire(LONGEST_WAIT_MILLIS, TimeUnit.MILLISECONDS);
        }
        if (oldest.isEmpty() || !bridge.isConnectedHere()) {
            failingSinceMillis = Clock.SYSTEM.steadyMillis();
        }
    }

    /** Counts the letters, and finds the oldest of each topic that is retried, and the newest if there are several. */
    private void survey(Map<String, Letter> oldest, Map<String, Letter> newest) {
        oldest.clear();
        newest.clear();
        long before = count.get();
        long found = 0;
        for (Iterator<DeadLetter> all = letters.list(null).iterator(); all.hasNext(); found++) {
            DeadLetter next = all.next();
            lastReason = next.reason();
            if (next.retried() && (oldest.size() < MOST_TOPICS || oldest.containsKey(next.topic()))) {
                (oldest.containsKey(next.topic()) ? newest : oldest)
                        .put(next.topic(), new Letter(next.id(), next.topic()));
            }
        }
        count.addAndGet(found - before);
    }

    private boolean forgetPoisonMessages() {
        return Inspector.await(bridge.deadLetters().forgetPoisonMessages());
    }

    /** Goes on with each topic until one of its letters is refused. */
    private void retryAll(Set<String> topics) throws InterruptedException {
        Iterator<DeadLetter> all = letters.list(null).iterator();
        while (all.hasNext() && !topics.isEmpty()) {
            var batch = new ArrayList<Letter>();
            while (all.hasNext() && batch.size() < AT_ONCE) {
                DeadLetter next = all.next();
                if (next.retried() && topics.contains(next.topic())) {
                    batch.add(new Letter(next.id(), next.topic()));
                }
            }
            Set<String> taken = retry(batch);
            batch.stream()
                    .map(Letter::topic)
                    .filter(topic -> !taken.contains(topic))
                    .forEach(topics::remove);
        }
    }

    /** Sends letters again, waits for the answers, and returns the topics of which the remote broker took all. */
    private Set<String> retry(List<Letter> batch) throws InterruptedException {
        Set<String> taken = batch.stream().map(Letter::topic).collect(Collectors.toCollection(HashSet::new));
        if (batch.isEmpty()) {
            return taken;
        }
        Function<Letter, String> storedAt = letter -> bridge.deadLetters().topic() + "/" + letter.id;
        List<Long> positions = Inspector.await(
                bridge.deadLetters().retry(batch.stream().map(storedAt).toList()));
        var backoff = new Backoff(2, 500);
        while (inspector.read(view -> view.isAnyUnacknowledged(sessionId, positions))) {
            Thread.sleep(backoff.nextMillis());
        }
        inspector
                .read(view -> batch.stream()
                        .filter(letter -> view.isRetained(storedAt.apply(letter)))
                        .toList())
                .forEach(refused -> taken.remove(refused.topic));
        return taken;
    }

    @Override
    public void close() {
        thread.interrupt();
    }
}
