package dev.nightjar.internal.state;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.nightjar.admin.Visit;
import dev.nightjar.internal.origin.Origin;
import dev.nightjar.internal.origin.SessionKind;
import dev.nightjar.internal.queue.Queue;
import dev.nightjar.internal.queue.QueueStore;
import dev.nightjar.internal.store.KeySpace;
import dev.nightjar.internal.store.StoreException;
import dev.nightjar.internal.store.Transaction;
import dev.nightjar.mqtt.codec.PacketIds;
import dev.nightjar.mqtt.codec.Reader;
import dev.nightjar.mqtt.codec.Subscription;
import dev.nightjar.mqtt.codec.Will;
import dev.nightjar.mqtt.codec.Writer;
import dev.nightjar.util.Text;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;

/** How sessions are stored. A session's parts share a key prefix, and its main record sorts first. */
final class SessionRecords {
    private static final int MAIN = 0;
    private static final int SUBSCRIPTION = 1;
    private static final int REPLAY = 2;
    private static final int AWAITING_PUBREL = 3;
    private static final int VISIT = 4;

    /** Stands for the connection that a loaded session had when the broker stopped. */
    static final long LOST_CONNECTION = -2;

    private final Commit commit;
    private final Transaction transaction;
    private final QueueStore storedQueues;
    private final StateIndex index;

    SessionRecords(Commit commit, Transaction transaction, QueueStore storedQueues, StateIndex index) {
        this.commit = commit;
        this.transaction = transaction;
        this.storedQueues = storedQueues;
        this.index = index;
    }

    /** Writes the main record, if there is anything about the session that must survive a crash. */
    void save(SessionState session) {
        boolean isAnnounced = !session.kind.isInternal() && index.hasDurableWatchers();
        if (session.isQueueStored() || session.hasWill() || isAnnounced) {
            // A replica that loads this record must know that the disconnection is unfinished.
            boolean isConnected = session.isConnected() || (session.isDisconnecting && keepsConnections());
            Queue queue = session.queue;
            var out = new Writer()
                    .optionalString(session.identity)
                    .flag(session.durable)
                    .flag(isConnected)
                    .u32(session.expirySeconds)
                    .i64(session.disconnectedAtMillis)
                    .i64(session.willDelaySeconds)
                    .i64(queue != null && session.isQueueStored() ? queue.id() : 0);
            Principal principal = session.principal;
            if (principal != null) {
                ConnectionInfoCodec.write(out, principal);
            }
            transaction.put(key(session, MAIN, ""), out.toBytes());
            if (session.visit != null) {
                saveVisit(session, session.visit);
            }
            session.recorded = true;
        }
    }

    void saveSubscription(SessionState session, Subscription subscription) {
        transaction.put(
                key(session, SUBSCRIPTION, subscription.filter()),
                subscription.writeOptions(new Writer()).toBytes());
    }

    void deleteSubscription(SessionState session, String filter) {
        transaction.delete(key(session, SUBSCRIPTION, filter));
    }

    void saveReplay(SessionState session, RetainedReplay replay) {
        byte[] value = replay.subscription
                .writeOptions(new Writer())
                .bytes(replay.position)
                .toBytes();
        transaction.put(key(session, REPLAY, replay.subscription.filter()), value);
        replay.recorded = true;
    }

    void deleteReplay(SessionState session, RetainedReplay replay) {
        if (replay.recorded) {
            transaction.delete(key(session, REPLAY, replay.subscription.filter()));
        }
    }

    void saveAwaitingPubrel(SessionState session) {
        transaction.put(
                key(session, AWAITING_PUBREL, ""),
                requireNonNull(session.awaitingPubrel).toBytes());
    }

    /** Deletes what remains of a session once its subscriptions and will are gone. */
    void delete(SessionState session) {
        if (session.recorded) {
            transaction.delete(key(session, MAIN, ""));
            transaction.delete(key(session, VISIT, ""));
            session.recorded = false;
        }
        if (session.awaitingPubrel != null) {
            transaction.delete(key(session, AWAITING_PUBREL, ""));
        }
    }

    /** Keeps the stored connection up to date, where the state may be copied for a snapshot at any commit. */
    void updateConnection(SessionState session) {
        if (keepsConnections()) {
            saveConnection(session);
        }
    }

    void deleteConnection(SessionState session) {
        if (keepsConnections()) {
            transaction.delete(connectionKey(session));
        }
    }

    private boolean keepsConnections() {
        return commit.isReplica() && !commit.rules().reloadsAtSnapshots();
    }

    /** Writes a session's connection, so that it survives a snapshot. */
    void saveConnection(SessionState session) {
        transaction.put(
                connectionKey(session),
                new Writer()
                        .i64(session.connection)
                        .u16(session.receiveMaximum)
                        .flag(session.canBeRefused)
                        .flag(session.refusing)
                        .toBytes());
    }

    /** Reads what {@link #saveConnection} wrote. Returns the connection, or {@link #LOST_CONNECTION}. */
    long loadConnection(SessionState session) {
        byte[] value = transaction.get(connectionKey(session));
        if (value != null && !keepsConnections()) {
            transaction.delete(connectionKey(session));
        }
        // A single node finds connections only in what was restored from a cluster's backup.
        if (value == null || !commit.isReplica()) {
            return LOST_CONNECTION;
        }
        var in = Reader.of(value);
        long connection = in.i64();
        session.receiveMaximum = in.u16();
        session.canBeRefused = in.flag();
        session.refusing = in.flag();
        return connection;
    }

    void saveWill(SessionState session, Will will) {
        session.willDelaySeconds = will.delaySeconds();
        transaction.put(
                willKey(session),
                new Writer().i64(will.expirySeconds()).bytes(will.record()).toBytes());
    }

    Will loadWill(SessionState session) {
        var in = Reader.of(requireNonNull(transaction.get(willKey(session))));
        long expirySeconds = in.i64();
        return new Will(in.rest(), session.willDelaySeconds, expirySeconds);
    }

    void deleteWill(SessionState session) {
        if (session.hasWill()) {
            session.willDelaySeconds = SessionState.NO_WILL;
            transaction.delete(willKey(session));
        }
    }

    /** Returns every stored session, and passes each of its subscriptions to a callback. */
    List<SessionState> loadAll(BiConsumer<SessionState, Subscription> restore) {
        var sessions = new ArrayList<SessionState>();
        transaction.forEach(KeySpace.SESSION, (key, value) -> {
            String id = key.string("a client id");
            int part = key.u8();
            String filter = new String(key.rest(), UTF_8);
            var in = Reader.of(value);
            if (part == MAIN) {
                sessions.add(readMain(id, in));
                return;
            }
            SessionState session = sessions.getLast();
            switch (part) {
                case SUBSCRIPTION -> restore.accept(session, Subscription.read(filter, in));
                case REPLAY -> {
                    var replay = new RetainedReplay(Subscription.read(filter, in));
                    replay.position = in.rest();
                    replay.recorded = true;
                    session.replays = SmallMaps.with(session.replays, filter, replay);
                }
                case VISIT -> readVisit(session, in);
                case AWAITING_PUBREL -> session.awaitingPubrel = PacketIds.of(value);
                default -> throw new StoreException("the session " + Text.quote(id) + " has an unknown part " + part);
            }
        });
        return sessions;
    }

    private SessionState readMain(String id, Reader in) {
        var session = new SessionState(id, SessionKind.decode(id), in.optionalText(), in.flag(), commit.isReplica());
        session.createdAtMillis = commit.wallMillis();
        session.loaded = true;
        session.recorded = true;
        session.connection = in.flag() ? LOST_CONNECTION : Origin.NOBODY;
        session.expirySeconds = in.u32();
        session.disconnectedAtMillis = in.i64();
        session.disconnectedAtWallMillis = session.disconnectedAtMillis; // In format 1 they were the same.
        session.willDelaySeconds = in.i64();
        long queueId = in.i64();
        if (queueId != 0) {
            session.servesStoredGroup = !session.durable;
            session.queue = storedQueues.attach(queueId, session);
        }
        if (in.hasMore()) {
            session.principal = ConnectionInfoCodec.readPrincipal(in);
        }
        return session;
    }

    private void saveVisit(SessionState session, Visit visit) {
        var out = new Writer().i64(session.createdAtMillis).i64(session.connectNumber);
        ConnectionInfoCodec.write(out, visit);
        if (session.departure != null) {
            ConnectionInfoCodec.write(out, session.departure);
            out.i64(session.disconnectedAtWallMillis);
        }
        transaction.put(key(session, VISIT, ""), out.toBytes());
    }

    private static void readVisit(SessionState session, Reader in) {
        session.createdAtMillis = in.i64();
        session.connectNumber = in.i64();
        session.visit = ConnectionInfoCodec.readVisit(in);
        session.departure = in.hasMore() ? ConnectionInfoCodec.readDeparture(in) : null;
        session.disconnectedAtWallMillis = in.hasMore() ? in.i64() : session.disconnectedAtWallMillis;
    }

    private static byte[] key(SessionState session, int part, String filter) {
        return KeySpace.SESSION
                .key()
                .string(session.id)
                .u8(part)
                .bytes(filter.getBytes(UTF_8))
                .toBytes();
    }

    private static byte[] connectionKey(SessionState session) {
        return KeySpace.CONNECTION.key().string(session.id).toBytes();
    }

    private static byte[] willKey(SessionState session) {
        return KeySpace.WILL.key().string(session.id).toBytes();
    }
}
