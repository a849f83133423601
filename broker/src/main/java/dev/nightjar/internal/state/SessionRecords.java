package dev.nightjar.internal.state;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.nightjar.admin.Visit;
import dev.nightjar.internal.origin.Origin;
import dev.nightjar.internal.queue.Queue;
import dev.nightjar.internal.store.KeySpace;
import dev.nightjar.internal.store.StoreException;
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
    private static final int UNRELEASED_IDS = 3;
    private static final int VISIT = 4;

    /** Stands for the connection that a loaded session had when the broker stopped. */
    static final long LOST_CONNECTION = -2;

    private SessionRecords() {}

    /** Writes the main record, if there is anything about the session that must survive a crash. */
    static void save(SessionState session) {
        if (session.isQueueStored()
                || session.willDelaySeconds != SessionState.NO_WILL
                || ClientEvents.concern(session)) {
            Queue queue = session.queue;
            var out = new Writer()
                    .optionalString(session.identity)
                    .flag(session.durable)
                    .flag(session.isConnected())
                    .u32(session.expirySeconds)
                    .i64(session.leftAtMillis)
                    .i64(session.willDelaySeconds)
                    .i64(queue != null && session.isQueueStored() ? queue.id() : 0);
            Principal principal = session.principal;
            if (principal != null) {
                Visits.write(out, principal);
            }
            session.step.transaction.put(key(session, MAIN, ""), out.toBytes());
            if (session.visit != null) {
                saveVisit(session, session.visit);
            }
            session.recorded = true;
        }
    }

    static void saveSubscription(SessionState session, Subscription subscription) {
        session.step.transaction.put(
                key(session, SUBSCRIPTION, subscription.filter()),
                subscription.writeOptions(new Writer()).toBytes());
    }

    static void deleteSubscription(SessionState session, String filter) {
        session.step.transaction.delete(key(session, SUBSCRIPTION, filter));
    }

    static void saveReplay(SessionState session, Replay replay) {
        byte[] value = replay.subscription
                .writeOptions(new Writer())
                .bytes(replay.position)
                .toBytes();
        session.step.transaction.put(key(session, REPLAY, replay.subscription.filter()), value);
        replay.recorded = true;
    }

    static void deleteReplay(SessionState session, Replay replay) {
        if (replay.recorded) {
            session.step.transaction.delete(key(session, REPLAY, replay.subscription.filter()));
        }
    }

    static void saveUnreleasedIds(SessionState session) {
        session.step.transaction.put(
                key(session, UNRELEASED_IDS, ""), session.unreleasedIds().toBytes());
    }

    /** Deletes what remains of a session once its subscriptions and will are gone. */
    static void delete(SessionState session) {
        if (session.recorded) {
            session.step.transaction.delete(key(session, MAIN, ""));
            session.step.transaction.delete(key(session, VISIT, ""));
            session.recorded = false;
        }
        if (session.unreleasedIds != null) {
            session.step.transaction.delete(key(session, UNRELEASED_IDS, ""));
        }
    }

    /** Writes what a connected session needs to go on from a snapshot. */
    static void savePresence(SessionState session) {
        session.step.transaction.put(
                KeySpace.PRESENCE.key().string(session.id).toBytes(),
                new Writer()
                        .i64(session.owner)
                        .u16(session.receiveMaximum)
                        .flag(session.canBeRefused)
                        .flag(session.refusing)
                        .toBytes());
    }

    /** Gives a loaded session its connection back, and tells whether the store had it. */
    static boolean takePresence(SessionState session) {
        byte[] key = KeySpace.PRESENCE.key().string(session.id).toBytes();
        byte[] value = session.step.replica ? session.step.transaction.get(key) : null;
        if (value != null) {
            var in = Reader.of(value);
            session.setOwner(in.i64());
            session.receiveMaximum = in.u16();
            session.canBeRefused = in.flag();
            session.refusing = in.flag();
            session.step.transaction.delete(key);
        }
        return value != null;
    }

    static void saveWill(SessionState session, Will will) {
        session.willDelaySeconds = will.delaySeconds();
        session.step.transaction.put(
                willKey(session),
                new Writer().i64(will.expirySeconds()).bytes(will.record()).toBytes());
    }

    static Will loadWill(SessionState session) {
        var in = Reader.of(requireNonNull(session.step.transaction.get(willKey(session))));
        long expirySeconds = in.i64();
        return new Will(in.rest(), session.willDelaySeconds, expirySeconds);
    }

    static void deleteWill(SessionState session) {
        if (session.willDelaySeconds != SessionState.NO_WILL) {
            session.willDelaySeconds = SessionState.NO_WILL;
            session.step.transaction.delete(willKey(session));
        }
    }

    /** Returns every stored session, passing each subscription to whoever restores it. */
    static List<SessionState> loadAll(StateContext step, BiConsumer<SessionState, Subscription> restore) {
        var sessions = new ArrayList<SessionState>();
        step.transaction.forEach(KeySpace.SESSION, (key, value) -> {
            String id = key.string("a client id");
            int part = key.u8();
            String filter = new String(key.rest(), UTF_8);
            var in = Reader.of(value);
            if (part == MAIN) {
                sessions.add(readMain(step, id, in));
                return;
            }
            SessionState session = sessions.get(sessions.size() - 1);
            switch (part) {
                case SUBSCRIPTION -> restore.accept(session, Subscription.read(filter, in));
                case REPLAY -> {
                    var replay = new Replay(Subscription.read(filter, in));
                    replay.position = in.rest();
                    replay.recorded = true;
                    session.replays = SessionState.with(session.replays, filter, replay);
                }
                case VISIT -> readVisit(session, in);
                case UNRELEASED_IDS -> session.unreleasedIds = PacketIds.of(value);
                default -> throw new StoreException("the session " + Text.quote(id) + " has an unknown part " + part);
            }
        });
        return sessions;
    }

    private static SessionState readMain(StateContext step, String id, Reader in) {
        var session = new SessionState(step, id, in.optionalText(), in.flag());
        session.loaded = true;
        session.recorded = true;
        session.owner = in.flag() ? LOST_CONNECTION : Origin.NOBODY;
        session.expirySeconds = in.u32();
        session.leftAtMillis = in.i64();
        session.leftAtWallMillis = session.leftAtMillis; // In format 1 they were the same.
        session.willDelaySeconds = in.i64();
        long queueId = in.i64();
        if (queueId != 0) {
            session.servesStoredGroup = !session.durable;
            session.queue = step.storedQueues.claim(queueId, session);
        }
        if (in.hasMore()) {
            session.principal = Visits.readPrincipal(in);
        }
        return session;
    }

    private static void saveVisit(SessionState session, Visit visit) {
        var out = new Writer().i64(session.createdAtMillis).i64(session.visitNumber);
        Visits.write(out, visit);
        if (session.departure != null) {
            Visits.write(out, session.departure);
            out.i64(session.leftAtWallMillis);
        }
        session.step.transaction.put(key(session, VISIT, ""), out.toBytes());
    }

    private static void readVisit(SessionState session, Reader in) {
        session.createdAtMillis = in.i64();
        session.visitNumber = in.i64();
        session.visit = Visits.readVisit(in);
        session.departure = in.hasMore() ? Visits.readDeparture(in) : null;
        session.leftAtWallMillis = in.hasMore() ? in.i64() : session.leftAtWallMillis;
    }

    private static byte[] key(SessionState session, int part, String filter) {
        return KeySpace.SESSION
                .key()
                .string(session.id)
                .u8(part)
                .bytes(filter.getBytes(UTF_8))
                .toBytes();
    }

    private static byte[] willKey(SessionState session) {
        return KeySpace.WILL.key().string(session.id).toBytes();
    }
}
