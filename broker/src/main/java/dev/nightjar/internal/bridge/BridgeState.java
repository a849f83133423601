package dev.nightjar.internal.bridge;

import dev.nightjar.internal.session.BrokerLoop;
import dev.nightjar.internal.session.Engine;

/** What one bridge keeps from one connection to the next. */
record BridgeState(
        BridgeConfig config,
        Engine engine,
        BrokerLoop loop,
        PoisonMessages poison,
        BridgeDeadLetters deadLetters,
        boolean hasOneAddress) {}
