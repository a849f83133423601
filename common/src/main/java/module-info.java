/** Messages, hooks and limits. */
@SuppressWarnings("module") // The modules that it exports to are built after it.
module dev.nightjar.common {
    requires static org.jspecify;
    requires io.netty.common;
    requires java.naming;

    exports dev.nightjar.api;
    exports dev.nightjar.util to
            dev.nightjar.mqtt,
            dev.nightjar.broker,
            dev.nightjar.storage,
            dev.nightjar.cluster,
            dev.nightjar.connectors,
            dev.nightjar.server;

    uses dev.nightjar.api.PasswordHash.Scheme;
}
