/** MQTT without sockets or threads. */
@SuppressWarnings("module") // The modules that it exports to are built after it.
module dev.nightjar.mqtt {
    requires static org.jspecify;
    requires transitive dev.nightjar.common;
    requires io.netty.buffer;

    exports dev.nightjar.mqtt;
    exports dev.nightjar.mqtt.client to
            dev.nightjar.broker;
    exports dev.nightjar.mqtt.io to
            dev.nightjar.broker;
    exports dev.nightjar.mqtt.session to
            dev.nightjar.broker;
    exports dev.nightjar.mqtt.codec to
            dev.nightjar.broker,
            dev.nightjar.storage,
            dev.nightjar.cluster;
    exports dev.nightjar.mqtt.topic to
            dev.nightjar.broker,
            dev.nightjar.storage,
            dev.nightjar.cluster;
}
