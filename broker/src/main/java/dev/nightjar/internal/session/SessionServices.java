package dev.nightjar.internal.session;

import dev.nightjar.internal.delivery.DeliveryServices;
import dev.nightjar.internal.observe.BrokerObserver;
import dev.nightjar.internal.publish.LiveSubscriber;
import dev.nightjar.internal.publish.PublishServices;
import dev.nightjar.internal.publish.SystemValues;
import dev.nightjar.mqtt.topic.SubscriptionIndex;
import java.util.concurrent.atomic.AtomicLong;

/**
 * What the sessions of one event loop share.
 *
 * @param index the subscriptions of the connected sessions on all loops
 * @param partition this loop's part of the index
 * @param replicaHeapBytes in a cluster, the heap that the replicated state must fit in
 */
public record SessionServices(
        PublishServices publish,
        DeliveryServices delivery,
        BrokerObserver observer,
        SubscriptionIndex<LiveSubscriber> index,
        int partition,
        SystemValues systemValues,
        Settings settings,
        AtomicLong replicaHeapBytes) {}
