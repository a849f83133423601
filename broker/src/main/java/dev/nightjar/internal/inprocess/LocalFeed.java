package dev.nightjar.internal.inprocess;

import dev.nightjar.api.Discard;
import dev.nightjar.api.Feed;
import dev.nightjar.api.ReasonCode;
import dev.nightjar.internal.origin.OwnIds;
import dev.nightjar.internal.session.Loop;
import dev.nightjar.mqtt.codec.Ack;
import dev.nightjar.mqtt.codec.FeedEnvelope;
import dev.nightjar.mqtt.codec.Messages;
import dev.nightjar.mqtt.codec.PacketType;
import dev.nightjar.mqtt.codec.PublishDecoder;
import dev.nightjar.mqtt.codec.Reader;
import dev.nightjar.mqtt.codec.Version;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Reads a feed as its session's client. If the connection ends, it starts again at the oldest open entry. */
final class LocalFeed implements Feed {
    private static final long HELD_BYTES = 8 << 20;
    private static final int WINDOW = 8192;
    private static final long RETRY_MILLIS = 200;

    private record Held(Entry entry, int packetId, int bytes, long expiresAt) {}

    private final Loop loop;
    private final Executor handlers;
    private final String name;
    private final Consumer<Feed> onClosed;

    // Guarded by this.
    private @Nullable Reading reading;
    private @Nullable Reading peeked;
    private boolean closed;

    LocalFeed(Loop loop, Executor handlers, String name, Consumer<Feed> onClosed) {
        this.onClosed = onClosed;
        this.loop = loop;
        this.handlers = handlers;
        this.name = name;
    }

    @Override
    public synchronized List<Entry> peek(int most, long mostBytes) throws InterruptedException {
        while (!closed && (reading == null || reading.link.isClosed() || !reading.hasLiveEntries(most))) {
            if (reading != null && reading.link.isClosed()) {
                reading = null;
            } else if (reading == null && loop.isInChargeOf(OwnIds.FEED + name)) {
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
            reading.link.disconnect();
        }
    }

    /** One connection, and what it has brought. */
    private final class Reading implements LocalLink.Receiver {
        final LocalLink link = new LocalLink(loop, handlers, this);
        final ArrayDeque<Held> held = new ArrayDeque<>();
        long heldBytes;
        private final PublishDecoder decoder = new PublishDecoder();

        Reading() {
            link.resume(OwnIds.FEED + name, WINDOW);
        }

        @Override
        public void onPacket(int firstByte, Reader body) {
            if (firstByte >> 4 == PacketType.PUBLISH) {
                FeedEnvelope.Opened opened = FeedEnvelope.open(decoder.read(firstByte, body, Version.V5));
                FeedEnvelope stamp = opened.stamp();
                var entry = new Entry(
                        name + "-" + stamp.millis() + "-" + opened.position(),
                        Instant.ofEpochMilli(stamp.millis()),
                        stamp.clientId(),
                        stamp.identity(),
                        stamp.attributes(),
                        Messages.from(
                                opened.message(), stamp.millis() - loop.now().skewMillis()));
                hold(new Held(
                        entry,
                        decoder.packetId(),
                        opened.message().end(),
                        opened.message().expiresAt()));
            }
        }

        /** Drops what has expired among the oldest entries, and tells whether any is left. */
        boolean hasLiveEntries(int oldest) {
            long nowMillis = loop.now().millis();
            int live = 0;
            for (Iterator<Held> entries = held.iterator(); entries.hasNext() && live < oldest; ) {
                Held next = entries.next();
                if (next.expiresAt < nowMillis) {
                    entries.remove();
                    release(next, ReasonCode.UNSPECIFIED_ERROR);
                    loop.countDiscard(OwnIds.FEED + name, Discard.EXPIRED);
                } else {
                    live++;
                }
            }
            return live > 0;
        }

        void release(Held done, ReasonCode outcome) {
            heldBytes -= done.bytes;
            link.send(Ack.of(PacketType.PUBACK, done.packetId, outcome));
        }

        private void hold(Held next) {
            synchronized (LocalFeed.this) {
                if (closed) {
                    return;
                }
                held.add(next);
                heldBytes += next.bytes;
                try {
                    while (heldBytes >= HELD_BYTES && !closed && !link.isClosed()) {
                        LocalFeed.this.notifyAll();
                        LocalFeed.this.wait(RETRY_MILLIS);
                    }
                } catch (InterruptedException e) {
                    Thread.currentThread().interrupt();
                }
            }
        }

        @Override
        public void onCaughtUp() {
            synchronized (LocalFeed.this) {
                LocalFeed.this.notifyAll();
            }
        }

        @Override
        public void onClosed() {
            onCaughtUp();
        }
    }
}
