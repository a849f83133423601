package dev.nightjar.internal.connection;

import dev.nightjar.internal.commitlog.CommitLog;
import dev.nightjar.internal.observe.RefusedLoginCounts;
import dev.nightjar.internal.registry.RegistryMirror;
import dev.nightjar.internal.session.BrokerLoop;
import dev.nightjar.mqtt.codec.Properties;
import dev.nightjar.mqtt.codec.PublishDecoder;
import dev.nightjar.mqtt.codec.Via;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.IntSupplier;

/**
 * What the accepted connections of one event loop share. Each decoder is used for one packet at a time, so connections need none of their own.
 *
 * @param clientCount counts the clients on all loops that have sent their CONNECT
 * @param accessVersion rises whenever access is reviewed
 */
record SocketServices(
        BrokerLoop loop,
        Properties properties,
        PublishDecoder decoder,
        Via via,
        AtomicLong clientCount,
        IntSupplier accessVersion,
        CommitLog log,
        RegistryMirror registry,
        UserLookups lookups,
        RefusedLoginCounts refusedLogins) {}
