package dev.nightjar.internal.inprocess;

import dev.nightjar.api.Discard;
import dev.nightjar.api.Feed;
import dev.nightjar.api.ReasonCode;
import dev.nightjar.internal.origin.SessionKind;
import dev.nightjar.internal.session.BrokerLoop;
import dev.nightjar.internal.session.Engine;
import dev.nightjar.mqtt.codec.Ack;
import dev.nightjar.mqtt.codec.FeedEnvelope;
import dev.nightjar.mqtt.codec.Messages;
import dev.nightjar.mqtt.codec.PacketType;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Reads a feed from its durable session. If the connection ends, it starts again at the oldest entry that is not acknowledged. */
final class InProcessFeed implements Feed {
    private static final long HELD_BYTES = 8 << 20;
    private static final int WINDOW = 8192;
    private static final long RETRY_MILLIS = 200;

    private record Held(Entry entry, int packetId, int bytes, long expiresAt) {}

    private final Engine engine;
    private final BrokerLoop loop;
    private final Executor handlers;
    private final String name;
    private final Consumer<Feed> onClosed;

    // Guarded by this.
    private @Nullable Reading reading;
    private @Nullable Reading peeked;
    private boolean closed;

    InProcessFeed(Engine engine, BrokerLoop loop, Executor handlers, String name, Consumer<Feed> onClosed) {
        this.onClosed = onClosed;
        this.engine = engine;
        this.loop = loop;
        this.handlers = handlers;
        this.name = name;
    }

    @Override
    public synchronized List<Entry> peek(int most, long mostBytes) throws InterruptedException {
        while (!closed && (reading == null || reading.connection.isClosed() || !reading.hasLiveEntries(most))) {
            if (reading != null && reading.connection.isClosed()) {
                reading = null;
            } else if (reading == null && engine.log().ownsSession(SessionKind.FEED.clientId(name))) {
                reading = new Reading();
            }
            wait(RETRY_MILLIS);
        }
        var entries = new ArrayList<Entry>();
        peeked = closed ? null : reading;
        for (Held held : peeked == null ? List.<Held>of() : peeked.held) {
            mostBytes -= held.bytes;
            if (entries.size() == most || (mostBytes < 0 && !entries.isEmpty())) {
                break;
            }
            entries.add(held.entry);
        }
        return entries;
    }

    @Override
    public synchronized void acknowledge(int count) {
        for (int i = 0; i < count && peeked != null; i++) {
            peeked.release(peeked.held.remove(), ReasonCode.SUCCESS);
        }
        notifyAll();
    }

    @Override
    public synchronized void stop() {
        closed = true;
        notifyAll();
    }

    @Override
    public synchronized void close() {
        stop();
        onClosed.accept(this);
        if (reading != null) {
            reading.connection.disconnect();
        }
    }

    /** One connection, and what it has brought. */
    private final class Reading implements InProcessConnection.Listener {
        final InProcessConnection connection = new InProcessConnection(
                loop,
                new InProcessConnection.Options(SessionKind.FEED, name, WINDOW, false, Runnable::run, handlers),
                this);
        final ArrayDeque<Held> held = new ArrayDeque<>();
        long heldBytes;

        Reading() {
            connection.open();
        }

        @Override
        public void onMessage(Delivery delivery) {
            FeedEnvelope.Opened opened = FeedEnvelope.open(delivery.view());
            FeedEnvelope envelope = opened.envelope();
            var entry = new Entry(
                    name + "-" + envelope.millis() + "-" + opened.position(),
                    Instant.ofEpochMilli(envelope.millis()),
                    envelope.clientId(),
                    envelope.identity(),
                    envelope.attributes(),
                    Messages.from(
                            opened.message(), envelope.millis() - engine.now().skewMillis()));
            hold(new Held(
                    entry,
                    delivery.packetId(),
                    opened.message().end(),
                    opened.message().expiresAt()));
        }

        /** Drops what has expired among the oldest entries, and tells whether any is left. */
        boolean hasLiveEntries(int oldest) {
            long nowMillis = engine.now().millis();
            int live = 0;
            for (Iterator<Held> entries = held.iterator(); entries.hasNext() && live < oldest; ) {
                Held next = entries.next();
                if (next.expiresAt < nowMillis) {
                    entries.remove();
                    release(next, ReasonCode.UNSPECIFIED_ERROR);
                    connection.submit(
                            session -> {
                                session.observer().onDiscarded(Discard.EXPIRED);
                                return true;
                            },
                            0);
                } else {
                    live++;
                }
            }
            return live > 0;
        }

        void release(Held done, ReasonCode outcome) {
            heldBytes -= done.bytes;
            connection.queueAck(Ack.of(PacketType.PUBACK, done.packetId, outcome));
        }

        private void hold(Held next) {
            synchronized (InProcessFeed.this) {
                if (closed) {
                    return;
                }
                held.add(next);
                heldBytes += next.bytes;
                try {
                    while (heldBytes >= HELD_BYTES && !closed && !connection.isClosed()) {
                        InProcessFeed.this.notifyAll();
                        InProcessFeed.this.wait(RETRY_MILLIS);
                    }
                } catch (InterruptedException e) {
                    Thread.currentThread().interrupt();
                }
            }
        }

        @Override
        public void onCaughtUp() {
            synchronized (InProcessFeed.this) {
                InProcessFeed.this.notifyAll();
            }
        }

        @Override
        public void onClosed() {
            onCaughtUp();
        }
    }
}
