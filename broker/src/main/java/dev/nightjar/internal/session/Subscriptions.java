package dev.nightjar.internal.session;

import static java.util.Objects.requireNonNull;

import dev.nightjar.api.Limit;
import dev.nightjar.api.ReasonCode;
import dev.nightjar.internal.loop.Connection;
import dev.nightjar.internal.observe.SessionObserver;
import dev.nightjar.internal.origin.Origin;
import dev.nightjar.internal.permissions.Permissions;
import dev.nightjar.internal.publish.LiveSubscriber;
import dev.nightjar.internal.publish.Router;
import dev.nightjar.internal.state.Command;
import dev.nightjar.mqtt.codec.ProtocolViolation;
import dev.nightjar.mqtt.codec.Subscription;
import dev.nightjar.mqtt.topic.IndexEntry;
import dev.nightjar.mqtt.topic.Levels;
import dev.nightjar.util.Text;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A connected session's subscriptions. A change is decided when it is asked for, and takes effect when the commit log answers, so
 * that it has one place among the updates of retained messages.
 */
final class Subscriptions {
    static final int SLOT_BYTES = 256;

    /** A filter that the client has, and its entry in the index once that is in effect. Shared subscriptions get no entry. */
    private static final class Slot {
        @Nullable
        IndexEntry<LiveSubscriber> entry;
    }

    private final SessionServices services;
    private final Connection connection;
    private final Origin origin;
    private final Permissions permissions;
    private final SessionObserver observer;
    private final LiveSubscriber subscriber;
    private final Map<String, Slot> slots = new HashMap<>(2);

    /** The entries that stay in the index only until their change is answered, oldest first. Null while there are none. */
    private @Nullable ArrayDeque<Slot> pending;

    Subscriptions(
            SessionServices services,
            Connection connection,
            Origin origin,
            Permissions permissions,
            SessionObserver observer,
            LiveSubscriber subscriber) {
        this.services = services;
        this.connection = connection;
        this.origin = origin;
        this.permissions = permissions;
        this.observer = observer;
        this.subscriber = subscriber;
    }

    void restore(List<Subscription> stored) {
        for (Subscription subscription : stored) {
            var slot = new Slot();
            slots.put(subscription.filter(), slot);
            slot.entry = subscription.isShared() ? null : index(subscription, services.partition());
        }
        stored.stream()
                .filter(subscription -> Subscription.isQueue(subscription.filter()))
                .forEach(this::makeShared);
    }

    /** Before format 6, a filter that began with {@code $queue/} was stored as an ordinary one. */
    private void makeShared(Subscription stored) {
        add(
                List.of(new Subscription(Subscription.canonical(stored.filter()), false, stored.options())),
                (codes, explanation) -> {});
        remove(List.of(stored.filter()), codes -> {});
    }

    private IndexEntry<LiveSubscriber> index(Subscription subscription, int partition) {
        services.systemValues().expect(subscription);
        return services.index().add(partition, subscriber, subscription);
    }

    void add(List<Subscription> requests, BiConsumer<byte[], @Nullable String> onResult) {
        byte[] codes = new byte[requests.size()];
        var granted = new ArrayList<Subscription>();
        var grantedSlots = new ArrayList<Slot>();
        var toReplay = new ArrayList<Subscription>();
        String lastRefusal = null;
        long bytes = 0;
        for (int i = 0; i < codes.length; i++) {
            Subscription subscription = requests.get(i);
            boolean isNew = !slots.containsKey(subscription.filter());
            ProtocolViolation refusal = check(subscription, isNew);
            codes[i] = (byte)
                    (refusal != null
                            ? refusal.reason().code()
                            : subscription.options().qos());
            if (refusal != null) {
                lastRefusal = refusal.explanation();
                continue;
            }
            bytes += SLOT_BYTES + subscription.filter().length();
            granted.add(subscription);
            // The pending entry makes messages that are published meanwhile follow the subscription through the log.
            var pendingSlot = new Slot();
            pendingSlot.entry = index(subscription, Router.PENDING_PARTITION);
            addPending(pendingSlot);
            grantedSlots.add(slots.computeIfAbsent(subscription.filter(), filter -> new Slot()));
            if (getsRetained(subscription, isNew)) {
                toReplay.add(subscription);
            }
        }
        String explanation = lastRefusal;
        connection.replies().submit(new Command.AddSubscriptions(origin, granted, toReplay), bytes, answer -> {
            for (int i = 0; i < granted.size() && !connection.isEnding(); i++) {
                confirm(takeOldestPending(), grantedSlots.get(i));
                observer.onSubscribed(permissions.client(), granted.get(i));
            }
            onResult.accept(codes, explanation);
            toReplay.forEach(subscription -> services.systemValues().replay(subscriber, subscription));
        });
    }

    /** Retain Handling decides [MQTT-3.3.1-9, -10, -11], and a shared subscription gets no retained messages. */
    private static boolean getsRetained(Subscription subscription, boolean isNew) {
        return !subscription.isShared()
                && switch (subscription.retainHandling()) {
                    case ALWAYS -> true;
                    case IF_NEW -> isNew;
                    case NEVER -> false;
                };
    }

    /** Returns why a subscription is refused, or null. */
    private @Nullable ProtocolViolation check(Subscription subscription, boolean isNew) {
        Settings settings = services.settings();
        if (!Levels.withinLimit(subscription.topicFilter())) {
            return new ProtocolViolation(
                    ReasonCode.TOPIC_FILTER_INVALID, "a filter has more than " + Levels.LIMIT + " levels");
        }
        if (!permissions.maySubscribe(
                subscription.topicFilter(), subscription.options().qos())) {
            boolean lacksRule = permissions.lacksRuleToSubscribe(
                    subscription.topicFilter(), subscription.options().qos());
            return new ProtocolViolation(
                    ReasonCode.NOT_AUTHORIZED,
                    "the client may not subscribe to " + Text.quote(subscription.filter())
                            + (lacksRule ? ": no rule matched" : ""));
        }
        if (isNew && slots.size() >= settings.limit(Limit.SUBSCRIPTIONS_PER_CLIENT)) {
            return new ProtocolViolation(
                    ReasonCode.QUOTA_EXCEEDED,
                    "a client may have " + settings.limit(Limit.SUBSCRIPTIONS_PER_CLIENT) + " subscriptions");
        }
        // A replacement needs memory only until it is answered, so it is still allowed when new subscriptions are not.
        long heapBytes =
                Math.min(settings.heapBytes(), services.replicaHeapBytes().get());
        long mostBytes = Settings.subscriptionBytes(heapBytes);
        if (services.publish().router().subscriptionBytes() > mostBytes + (isNew ? 0 : mostBytes / 4)) {
            return new ProtocolViolation(ReasonCode.QUOTA_EXCEEDED, "the broker has no memory left for subscriptions");
        }
        return null;
    }

    void remove(List<String> filters, Consumer<byte[]> onResult) {
        byte[] codes = new byte[filters.size()];
        var removed = new ArrayList<String>();
        for (int i = 0; i < codes.length; i++) {
            Slot slot = slots.remove(filters.get(i));
            codes[i] = (byte) (slot == null ? ReasonCode.NO_SUBSCRIPTION_EXISTED : ReasonCode.SUCCESS).code();
            if (slot != null) {
                addPending(slot);
                removed.add(filters.get(i));
            }
        }
        connection
                .replies()
                .submit(
                        new Command.RemoveSubscriptions(origin, removed),
                        codes.length + (long) SLOT_BYTES * removed.size(),
                        answer -> {
                            for (String filter : removed) {
                                deactivate(takeOldestPending());
                                observer.onUnsubscribed(permissions.client(), filter);
                            }
                            onResult.accept(codes);
                        });
    }

    private void addPending(Slot slot) {
        if (pending == null) {
            pending = new ArrayDeque<>(2);
        }
        pending.add(slot);
    }

    private Slot takeOldestPending() {
        ArrayDeque<Slot> all = requireNonNull(pending);
        pending = all.size() == 1 ? null : all;
        return all.remove();
    }

    /** Makes a pending entry the subscription itself, unless that is a shared one, which the state machine matches. */
    private void confirm(Slot pendingSlot, Slot slot) {
        IndexEntry<LiveSubscriber> entry = requireNonNull(pendingSlot.entry);
        if (entry.subscription().isShared()) {
            deactivate(pendingSlot);
        } else {
            // The new entry is added before the old one goes, so that other loops always see one of them
            // [MQTT-3.8.4-4].
            services.index().move(entry, services.partition());
            deactivate(slot);
            slot.entry = entry;
        }
    }

    private void deactivate(Slot slot) {
        if (slot.entry != null) {
            services.index().remove(slot.entry);
            slot.entry = null;
        }
    }

    void close() {
        slots.values().forEach(this::deactivate);
        if (pending != null) {
            pending.forEach(this::deactivate);
        }
    }
}
