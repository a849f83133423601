package dev.nightjar.examples;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.nightjar.Nightjar;
import dev.nightjar.api.Message;
import java.time.Duration;
import java.util.List;
import org.eclipse.paho.mqttv5.client.IMqttMessageListener;
import org.eclipse.paho.mqttv5.client.MqttAsyncClient;
import org.eclipse.paho.mqttv5.client.persist.MemoryPersistence;
import org.eclipse.paho.mqttv5.common.MqttException;
import org.eclipse.paho.mqttv5.common.MqttMessage;
import org.eclipse.paho.mqttv5.common.MqttSubscription;
import org.eclipse.paho.mqttv5.common.packet.MqttProperties;

/** A program commands a device, which is an ordinary MQTT 5 client, and gets its answer. */
public final class RequestResponse {
    private RequestResponse() {}

    public static void main(String[] args) throws MqttException {
        try (var broker = Nightjar.builder().port(0).inMemory().start()) {
            var lamp = new MqttAsyncClient(broker.uri().toString(), "lamp", new MemoryPersistence());
            lamp.connect().waitForCompletion();
            IMqttMessageListener answer = (topic, request) -> {
                var properties = new MqttProperties();
                properties.setCorrelationData(request.getProperties().getCorrelationData());
                byte[] state = ("the lamp is " + new String(request.getPayload(), UTF_8)).getBytes(UTF_8);
                lamp.publish(request.getProperties().getResponseTopic(), new MqttMessage(state, 0, false, properties));
            };
            // Paho's listeners need a list of subscription identifiers, where 0 stands for none.
            var options = new MqttProperties();
            options.setSubscriptionIdentifiers(List.of(0));
            lamp.subscribe(new MqttSubscription("lamp/set", 1), null, null, answer, options)
                    .waitForCompletion();

            Message reply = broker.request(Message.to("lamp/set").payload("on").build(), Duration.ofSeconds(30))
                    .join();
            System.out.println(reply.text());
            lamp.disconnect().waitForCompletion();
            lamp.close();
        }
    }
}
