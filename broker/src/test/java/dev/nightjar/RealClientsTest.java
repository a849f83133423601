package dev.nightjar;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.hivemq.client.mqtt.MqttGlobalPublishFilter;
import com.hivemq.client.mqtt.datatypes.MqttQos;
import com.hivemq.client.mqtt.mqtt5.Mqtt5BlockingClient;
import com.hivemq.client.mqtt.mqtt5.Mqtt5Client;
import com.hivemq.client.mqtt.mqtt5.message.publish.Mqtt5Publish;
import java.nio.ByteBuffer;
import java.util.concurrent.LinkedBlockingQueue;
import org.eclipse.paho.client.mqttv3.MqttClient;
import org.eclipse.paho.client.mqttv3.MqttConnectOptions;
import org.eclipse.paho.client.mqttv3.MqttException;
import org.eclipse.paho.client.mqttv3.persist.MemoryPersistence;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RealClientsTest {
    private final Nightjar broker =
            Nightjar.builder().port(0).inMemory().threads(2).start();

    @AfterEach
    void stop() {
        broker.close();
    }

    private Mqtt5BlockingClient hivemq(String id) {
        return Mqtt5Client.builder()
                .identifier(id)
                .serverAddress(broker.address())
                .buildBlocking();
    }

    @Test
    void hivemqClientsMakeARequestAndGetTheReply() throws InterruptedException {
        Mqtt5BlockingClient responder = hivemq("responder");
        Mqtt5BlockingClient requester = hivemq("requester");
        responder.connect();
        String replyTopic = requester
                        .connectWith()
                        .restrictions()
                        .requestResponseInformation(true)
                        .applyRestrictions()
                        .send()
                        .getResponseInformation()
                        .orElseThrow()
                + "/1";
        try (var requests = responder.publishes(MqttGlobalPublishFilter.ALL);
                var replies = requester.publishes(MqttGlobalPublishFilter.ALL)) {
            responder.subscribeWith().topicFilter("$share/service/time").send();
            requester.subscribeWith().topicFilter(replyTopic).noLocal(true).send();
            requester
                    .publishWith()
                    .topic("time")
                    .qos(MqttQos.EXACTLY_ONCE)
                    .responseTopic(replyTopic)
                    .correlationData(new byte[] {0, -1})
                    .userProperties()
                    .add("k", "1")
                    .add("k", "2")
                    .applyUserProperties()
                    .send();

            Mqtt5Publish request = requests.receive();
            responder.publish(request.extend()
                    .topic(request.getResponseTopic().orElseThrow())
                    .payload("noon".getBytes(UTF_8))
                    .build());

            Mqtt5Publish reply = replies.receive();
            assertThat(reply.getPayloadAsBytes()).asString(UTF_8).isEqualTo("noon");
            assertThat(reply.getCorrelationData()).hasValue(ByteBuffer.wrap(new byte[] {0, -1}));
            assertThat(reply.getUserProperties().asList())
                    .map(pair -> pair.getValue().toString())
                    .containsExactly("1", "2");
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {3, 4})
    void aPahoClientReturnsToWhatHivemqPublished(int level) throws MqttException, InterruptedException {
        var received = new LinkedBlockingQueue<String>();
        var options = new MqttConnectOptions();
        options.setMqttVersion(level);
        options.setCleanSession(false);
        try (var paho = new MqttClient(broker.uri().toString(), "paho", new MemoryPersistence())) {
            paho.connect(options);
            paho.subscribe("t/#", 2, (topic, message) -> received.add(message.toString()));
            paho.disconnect();
            Mqtt5BlockingClient publisher = hivemq("publisher");
            publisher.connect();
            for (int i = 0; i < 200; i++) {
                publisher
                        .publishWith()
                        .topic("t/" + i % 3)
                        .qos(MqttQos.EXACTLY_ONCE)
                        .payload(("" + i).getBytes(UTF_8))
                        .send();
            }

            paho.connect(options);

            for (int i = 0; i < 200; i++) {
                assertThat(received.take()).isEqualTo("" + i);
            }
            paho.publish("t/own", "own".getBytes(UTF_8), 1, false);
            assertThat(received.take()).isEqualTo("own");
            paho.disconnect();
        }
    }
}
