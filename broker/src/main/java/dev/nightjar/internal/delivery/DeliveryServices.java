package dev.nightjar.internal.delivery;

import dev.nightjar.internal.loop.CommandBuffer;
import dev.nightjar.internal.loop.Connections;
import dev.nightjar.internal.loop.EventLoop;
import dev.nightjar.internal.origin.Origin;
import dev.nightjar.mqtt.codec.MessageView;
import dev.nightjar.mqtt.io.MemoryBudget;
import dev.nightjar.mqtt.topic.Lag;
import dev.nightjar.mqtt.topic.Topic;
import java.util.function.BiConsumer;

/**
 * What the subscribers of one event loop share.
 *
 * @param backlogLimitBytes what may wait in memory for one client
 * @param lagListener is told when a subscriber falls behind or catches up
 * @param scratch a view for one waiting message at a time
 * @param scratchTopic the same for its topic
 */
public record DeliveryServices(
        EventLoop loop,
        Connections connections,
        CommandBuffer commands,
        MemoryBudget memory,
        PageReads pageReads,
        LargeMessages largeMessages,
        long backlogLimitBytes,
        BiConsumer<Origin, Lag> lagListener,
        MessageView scratch,
        Topic scratchTopic) {}
