package dev.nightjar.internal.publish;

import dev.nightjar.api.Interceptor;
import dev.nightjar.internal.loop.ByteGate;
import dev.nightjar.internal.loop.CommandBuffer;
import dev.nightjar.internal.loop.EventLoop;
import org.jspecify.annotations.Nullable;

/**
 * What the publishers of one event loop share.
 *
 * @param toLog bounds the bytes on their way to the commit log
 * @param toOtherLoops bounds those on their way to other event loops
 * @param packetLimit the size of the largest PUBLISH
 */
public record PublishServices(
        EventLoop loop,
        Router router,
        CommandBuffer commands,
        ByteGate toLog,
        ByteGate toOtherLoops,
        FanOutLimiter fanOutLimiter,
        Backpressure backpressure,
        @Nullable Interceptor interceptor,
        long packetLimit) {}
