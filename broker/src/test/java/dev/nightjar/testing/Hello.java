package dev.nightjar.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.nightjar.api.Message;
import io.netty.handler.codec.mqtt.MqttConnectMessage;
import io.netty.handler.codec.mqtt.MqttMessageBuilders;
import io.netty.handler.codec.mqtt.MqttProperties;
import io.netty.handler.codec.mqtt.MqttQoS;
import io.netty.handler.codec.mqtt.MqttVersion;

/** A CONNECT in the making: MQTT 5, Clean Start and no keep-alive unless it is told otherwise. */
public final class Hello {
    private final MqttMessageBuilders.ConnectBuilder builder =
            MqttMessageBuilders.connect().cleanSession(true);
    private final MqttProperties properties = new MqttProperties();
    private MqttVersion version = MqttVersion.MQTT_5;

    public static Hello of(String clientId) {
        var hello = new Hello();
        hello.builder.clientId(clientId);
        return hello;
    }

    /** Resumes a session, or makes one, that outlives the connection by an hour or, before MQTT 5, for ever. */
    public static Hello durable(String clientId) {
        return of(clientId).resume().expiry(3600);
    }

    public Hello level(int level) {
        version = level == 5 ? MqttVersion.MQTT_5 : level == 4 ? MqttVersion.MQTT_3_1_1 : MqttVersion.MQTT_3_1;
        return this;
    }

    public Hello resume() {
        builder.cleanSession(false);
        return this;
    }

    public Hello cleanStart() {
        builder.cleanSession(true);
        return this;
    }

    public Hello keepAlive(int seconds) {
        builder.keepAlive(seconds);
        return this;
    }

    public Hello expiry(int seconds) {
        return with(MqttProperties.SESSION_EXPIRY_INTERVAL, seconds);
    }

    public Hello receiveMaximum(int count) {
        return with(MqttProperties.RECEIVE_MAXIMUM, count);
    }

    public Hello maximumPacketSize(int bytes) {
        return with(MqttProperties.MAXIMUM_PACKET_SIZE, bytes);
    }

    public Hello with(int property, int value) {
        properties.add(new MqttProperties.IntegerProperty(property, value));
        return this;
    }

    public Hello user(String name, String password) {
        builder.username(name).password(password.getBytes(UTF_8));
        return this;
    }

    public Hello authentication(String method, String data) {
        Packets.authentication(method, data).listAll().forEach(properties::add);
        return this;
    }

    public Hello will(Message will, int delaySeconds) {
        MqttProperties willProperties = Packets.properties(will);
        willProperties.add(new MqttProperties.IntegerProperty(MqttProperties.WILL_DELAY_INTERVAL, delaySeconds));
        builder.willFlag(true)
                .willTopic(will.topic())
                .willMessage(will.payload())
                .willQoS(MqttQoS.valueOf(will.qos()))
                .willRetain(will.retain())
                .willProperties(willProperties);
        return this;
    }

    public MqttConnectMessage build() {
        return builder.protocolVersion(version).properties(properties).build();
    }
}
