package dev.nightjar.testing;

import dev.nightjar.api.Message;
import io.netty.handler.codec.mqtt.MqttProperties;
import io.netty.handler.codec.mqtt.MqttPublishMessage;
import java.util.ArrayList;
import java.util.List;

/** A PUBLISH that a test client received. */
public record Delivery(Message message, int packetId, boolean duplicate, List<Integer> identifiers) {
    public static Delivery of(MqttPublishMessage packet) {
        var identifiers = new ArrayList<Integer>();
        for (MqttProperties.MqttProperty<?> property :
                packet.variableHeader().properties().getProperties(MqttProperties.SUBSCRIPTION_IDENTIFIER)) {
            identifiers.add((Integer) property.value());
        }
        return new Delivery(
                Packets.toMessage(packet),
                packet.variableHeader().packetId(),
                packet.fixedHeader().isDup(),
                identifiers);
    }

    public String text() {
        return message.text();
    }

    public int qos() {
        return message.qos();
    }
}
