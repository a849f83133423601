package dev.nightjar;

import dev.nightjar.admin.BridgeInfo;
import dev.nightjar.admin.DeadLetter;
import dev.nightjar.admin.SessionInfo;
import dev.nightjar.internal.session.Bridging;
import dev.nightjar.internal.session.Engine;
import dev.nightjar.internal.time.Clock;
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
 * in case that one is at fault, the newest. Where the other broker takes it, the topic's other letters follow in order.
 */
final class BridgeRetries implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(BridgeRetries.class);
    private static final int MOST_TOPICS = 10_000;
    private static final int AT_ONCE = 256;
    private static final long SHORTEST_WAIT_MILLIS = 1000;
    private static final long LONGEST_WAIT_MILLIS = 10_000;

    /** A round costs connections where the other broker refuses by hanging up. */
    private static final long LONGEST_WAIT_AFTER_HANG_UPS_MILLIS = 300_000;

    /** A letter, without its payload. */
    private record Letter(String id, String topic) {}

    final DeadLetters letters;
    private final Bridging bridge;
    private final Inspector inspector;
    private final String sessionId;
    private final Thread thread;
    private final Semaphore newLetters = new Semaphore(0);
    private final AtomicLong count = new AtomicLong();
    private volatile String lastReason = "";
    private long troubledSinceMillis = Clock.SYSTEM.steadyMillis();

    BridgeRetries(Bridging bridge, Engine engine, ThreadFactory threads) {
        this.bridge = bridge;
        inspector = new Inspector(engine);
        sessionId = Admin.bridgeId(bridge.name());
        letters = new DeadLetters(engine, sessionId, bridge.letters.topic(), this::forgetHangUps);
        bridge.letters.onSetAside(reason -> {
            lastReason = reason;
            count.incrementAndGet();
            newLetters.release(newLetters.availablePermits() == 0 ? 1 : 0);
        });
        thread = threads.newThread(this::run);
        thread.start();
    }

    String name() {
        return bridge.name();
    }

    BridgeInfo describe(Optional<SessionInfo> session) {
        return bridge.describe(session, count.get(), lastReason);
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
        boolean metHangUps = false;
        if (!oldest.isEmpty() && bridge.isConnectedHere()) {
            metHangUps = forgetHangUps();
            Set<String> taken = retry(List.copyOf(oldest.values()));
            forgetHangUps();
            taken.addAll(retry(newest.values().stream()
                    .filter(letter -> !taken.contains(letter.topic))
                    .toList()));
            if (!taken.isEmpty()) {
                retryAll(taken);
                troubledSinceMillis = Clock.SYSTEM.steadyMillis();
                survey(oldest, newest);
            }
        }
        long now = Clock.SYSTEM.steadyMillis();
        long longest = metHangUps ? LONGEST_WAIT_AFTER_HANG_UPS_MILLIS : LONGEST_WAIT_MILLIS;
        // The wait grows with the age of the trouble, and leaves the bridge most of its time for other messages.
        long wait = Math.min(longest, Math.max(SHORTEST_WAIT_MILLIS, (now - troubledSinceMillis) / 4));
        Thread.sleep(Math.max(wait, Math.min(LONGEST_WAIT_AFTER_HANG_UPS_MILLIS, 4 * (now - began))));
        if (count.get() == 0) {
            newLetters.tryAcquire(LONGEST_WAIT_MILLIS, TimeUnit.MILLISECONDS);
        }
        if (oldest.isEmpty() || !bridge.isConnectedHere()) {
            troubledSinceMillis = Clock.SYSTEM.steadyMillis();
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

    private boolean forgetHangUps() {
        return Inspector.await(bridge.letters.forgetHangUps());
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

    /** Sends letters again, waits for the answers, and returns the topics of which the other broker took all. */
    private Set<String> retry(List<Letter> batch) throws InterruptedException {
        Set<String> taken = batch.stream().map(Letter::topic).collect(Collectors.toCollection(HashSet::new));
        if (batch.isEmpty()) {
            return taken;
        }
        Function<Letter, String> storedAt = letter -> bridge.letters.topic() + "/" + letter.id;
        List<Long> positions = Inspector.await(
                bridge.letters.retry(batch.stream().map(storedAt).toList()));
        for (long millis = 2;
                inspector.read(view -> view.isAnyOpen(sessionId, positions));
                millis = Math.min(2 * millis, 500)) {
            Thread.sleep(millis);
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
