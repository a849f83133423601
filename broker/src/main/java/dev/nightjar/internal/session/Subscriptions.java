package dev.nightjar.internal.session;

import static java.util.Objects.requireNonNull;

import dev.nightjar.api.Limit;
import dev.nightjar.api.ReasonCode;
import dev.nightjar.internal.state.Command;
import dev.nightjar.mqtt.codec.ProtocolViolation;
import dev.nightjar.mqtt.codec.Reader;
import dev.nightjar.mqtt.codec.Subscribe;
import dev.nightjar.mqtt.codec.Subscription;
import dev.nightjar.mqtt.codec.Unsubscribe;
import dev.nightjar.mqtt.topic.IndexEntry;
import dev.nightjar.mqtt.topic.Levels;
import dev.nightjar.util.Text;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A connected client's subscriptions. A change is decided when its packet is read, and takes effect when the commit log
 * answers, so that it has one place among the retained updates.
 */
final class Subscriptions {
    private static final int SLOT_BYTES = 256;

    /** A filter that the client has, and its entry in the index once that is in effect. Shared ones get none. */
    private static final class Slot {
        @Nullable
        IndexEntry<Outbox> entry;
    }

    private final Session session;
    private final Loop loop;
    private final boolean bridge;
    private final Map<String, Slot> slots = new HashMap<>(2);
    /** What is in the index only until a change is answered, oldest first. Idle clients need none. */
    private @Nullable ArrayDeque<Slot> untilAnswered;

    Subscriptions(Session session, boolean bridge) {
        this.session = session;
        this.bridge = bridge;
        loop = session.loop;
    }

    void restore(List<Subscription> stored) {
        for (Subscription subscription : stored) {
            var slot = new Slot();
            slots.put(subscription.filter(), slot);
            slot.entry = subscription.isShared() ? null : index(subscription, loop.number());
        }
    }

    private IndexEntry<Outbox> index(Subscription subscription, int lane) {
        loop.engine.announcements().expect(subscription);
        return loop.engine.index.add(lane, session.outbox, subscription);
    }

    void onSubscribe(Reader body) {
        Subscribe packet =
                Subscribe.read(body, loop.properties, session.version, bridge, loop.engine.settings.filtersPerPacket());
        byte[] codes = new byte[packet.subscriptions().size()];
        var granted = new ArrayList<Subscription>();
        var grantedSlots = new ArrayList<Slot>();
        var toReplay = new ArrayList<Subscription>();
        String explanation = null;
        long bytes = 0;
        for (int i = 0; i < codes.length; i++) {
            Subscription subscription = session.connection
                    .access
                    .restrictions()
                    .grant(packet.subscriptions().get(i));
            boolean isNew = !slots.containsKey(subscription.filter());
            ProtocolViolation refusal = check(subscription, isNew);
            codes[i] = (byte)
                    (refusal != null
                            ? refusal.reason().code()
                            : subscription.options().qos());
            if (refusal != null) {
                explanation = refusal.explanation();
                continue;
            }
            bytes += SLOT_BYTES + subscription.filter().length();
            granted.add(subscription);
            // The mark makes what is published meanwhile follow the subscription through the log.
            var mark = new Slot();
            mark.entry = index(subscription, Loop.PENDING_LANE);
            keepUntilAnswered(mark);
            grantedSlots.add(slots.computeIfAbsent(subscription.filter(), filter -> new Slot()));
            if (replays(subscription, isNew)) {
                toReplay.add(subscription);
            }
        }
        byte[] suback = session.connection.peer.suback(packet.packetId(), codes, explanation);
        session.connection.replies.submit(
                new Command.AddSubscriptions(session.origin, granted, toReplay), bytes, answer -> {
                    for (int i = 0; i < granted.size() && !session.connection.isEnding(); i++) {
                        Subscription subscription = granted.get(i);
                        confirm(takeOldestKept(), grantedSlots.get(i));
                        loop.engine.hooks.emit(events -> events.subscribed(
                                session.permissions.client(),
                                subscription.filter(),
                                subscription.options().qos()));
                    }
                    session.connection.send(suback);
                    toReplay.forEach(subscription -> loop.engine.announcements().replay(session, subscription));
                });
    }

    /** Retain Handling decides [MQTT-3.3.1-9, -10, -11], and a shared subscription gets no retained messages. */
    private static boolean replays(Subscription subscription, boolean isNew) {
        return !subscription.isShared()
                && switch (subscription.retainHandling()) {
                    case ALWAYS -> true;
                    case IF_NEW -> isNew;
                    case NEVER -> false;
                };
    }

    /** Returns why a subscription is refused, or null. */
    private @Nullable ProtocolViolation check(Subscription subscription, boolean isNew) {
        Settings settings = loop.engine.settings;
        if (!Levels.withinLimit(subscription.topicFilter())) {
            return new ProtocolViolation(
                    ReasonCode.TOPIC_FILTER_INVALID, "a filter has more than " + Levels.LIMIT + " levels");
        }
        if (!session.permissions.maySubscribe(
                subscription.topicFilter(), subscription.options().qos())) {
            return new ProtocolViolation(
                    ReasonCode.NOT_AUTHORIZED, "the client may not subscribe to " + Text.quote(subscription.filter()));
        }
        if (isNew && slots.size() >= settings.limit(Limit.SUBSCRIPTIONS_PER_CLIENT)) {
            return new ProtocolViolation(
                    ReasonCode.QUOTA_EXCEEDED,
                    "a client may have " + settings.limit(Limit.SUBSCRIPTIONS_PER_CLIENT) + " subscriptions");
        }
        // A replacement needs memory only until it is answered, so it is still let through when new ones are not.
        if (loop.router.subscriptionBytes()
                > settings.subscriptionBytes() + (isNew ? 0 : settings.subscriptionBytes() / 4)) {
            return new ProtocolViolation(ReasonCode.QUOTA_EXCEEDED, "the broker has no memory left for subscriptions");
        }
        return null;
    }

    void onUnsubscribe(Reader body) {
        Unsubscribe packet =
                Unsubscribe.read(body, loop.properties, session.version, loop.engine.settings.filtersPerPacket());
        byte[] codes = new byte[packet.filters().size()];
        var removed = new ArrayList<String>();
        for (int i = 0; i < codes.length; i++) {
            Slot slot = slots.remove(packet.filters().get(i));
            codes[i] = (byte) (slot == null ? ReasonCode.NO_SUBSCRIPTION_EXISTED : ReasonCode.SUCCESS).code();
            if (slot != null) {
                keepUntilAnswered(slot);
                removed.add(packet.filters().get(i));
            }
        }
        byte[] unsuback = session.connection.peer.unsuback(packet.packetId(), codes);
        long bytes = unsuback.length + (long) SLOT_BYTES * removed.size();
        session.connection.replies.submit(new Command.RemoveSubscriptions(session.origin, removed), bytes, answer -> {
            for (String filter : removed) {
                deactivate(takeOldestKept());
                loop.engine.hooks.emit(events -> events.unsubscribed(session.permissions.client(), filter));
            }
            session.connection.send(unsuback);
        });
    }

    private void keepUntilAnswered(Slot slot) {
        if (untilAnswered == null) {
            untilAnswered = new ArrayDeque<>(2);
        }
        untilAnswered.add(slot);
    }

    private Slot takeOldestKept() {
        ArrayDeque<Slot> kept = requireNonNull(untilAnswered);
        untilAnswered = kept.size() == 1 ? null : kept;
        return kept.remove();
    }

    /** Makes a mark the subscription itself, unless that is a shared one, which its group matches. */
    private void confirm(Slot mark, Slot slot) {
        IndexEntry<Outbox> entry = requireNonNull(mark.entry);
        if (entry.subscription().isShared()) {
            deactivate(mark);
        } else {
            // The new entry comes before the old one goes, so that other loops never see neither [MQTT-3.8.4-4].
            loop.engine.index.move(entry, loop.number());
            deactivate(slot);
            slot.entry = entry;
        }
    }

    private void deactivate(Slot slot) {
        if (slot.entry != null) {
            loop.engine.index.remove(slot.entry);
            slot.entry = null;
        }
    }

    void close() {
        slots.values().forEach(this::deactivate);
        if (untilAnswered != null) {
            untilAnswered.forEach(this::deactivate);
        }
    }
}
