/** The embeddable broker. Start at {@link dev.nightjar.Nightjar}. */
@SuppressWarnings("module") // The modules that it exports to are built after it.
module dev.nightjar.broker {
    requires static org.jspecify;
    requires transitive dev.nightjar.mqtt;
    requires transitive io.netty.handler;
    requires io.netty.buffer;
    requires io.netty.codec;
    requires io.netty.codec.haproxy;
    requires io.netty.codec.http;
    requires io.netty.common;
    requires io.netty.transport;
    requires io.netty.transport.classes.epoll;
    requires io.netty.transport.unix.common;
    requires org.slf4j;

    exports dev.nightjar;
    exports dev.nightjar.access;
    exports dev.nightjar.admin;
    exports dev.nightjar.bridge;
    exports dev.nightjar.internal.store to
            dev.nightjar.storage,
            dev.nightjar.cluster;
    exports dev.nightjar.internal.access to
            dev.nightjar.cluster;
    exports dev.nightjar.internal.commitlog to
            dev.nightjar.cluster;
    exports dev.nightjar.internal.observe to
            dev.nightjar.cluster;
    exports dev.nightjar.internal.origin to
            dev.nightjar.cluster;
    exports dev.nightjar.internal.queue to
            dev.nightjar.cluster;
    exports dev.nightjar.internal.registry to
            dev.nightjar.cluster;
    exports dev.nightjar.internal.state to
            dev.nightjar.cluster;
    exports dev.nightjar.internal.time to
            dev.nightjar.storage,
            dev.nightjar.cluster;

    uses dev.nightjar.internal.store.StoreProvider;
}
