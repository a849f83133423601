package dev.nightjar.examples;

import dev.nightjar.Bridge;
import dev.nightjar.Nightjar;
import dev.nightjar.api.Message;
import dev.nightjar.bridge.BridgeTopic;
import java.nio.file.Path;
import java.util.concurrent.LinkedBlockingQueue;

/** An edge broker takes readings while the cloud is out of reach, is restarted, and then hands them over. */
public final class EdgeToCloud {
    private static final int READINGS = 3;

    private EdgeToCloud() {}

    /** Takes the directory for the edge broker's queue. */
    public static void main(String[] args) throws InterruptedException {
        Path directory = Path.of(args.length > 0 ? args[0] : "nightjar-data");
        int closedPort;
        try (var gone = Nightjar.builder().port(0).inMemory().start()) {
            closedPort = gone.port();
        }
        try (Nightjar edge = edge(directory, closedPort)) {
            for (int number = 1; number <= READINGS; number++) {
                edge.publish(Message.to("sensors/well")
                                .qos(2)
                                .payload("reading " + number)
                                .build())
                        .join();
            }
        }

        var arrived = new LinkedBlockingQueue<Message>();
        try (var cloud = Nightjar.builder().port(0).inMemory().start();
                var subscription = cloud.subscribe("sites/#", arrived::add);
                Nightjar edge = edge(directory, cloud.port())) {
            for (int i = 0; i < READINGS; i++) {
                Message message = arrived.take();
                System.out.println(message.topic() + ": " + message.text());
            }
        }
    }

    private static Nightjar edge(Path directory, int cloudPort) {
        return Nightjar.builder()
                .port(0)
                .dataDirectory(directory)
                .bridge(Bridge.to("cloud", "mqtt://127.0.0.1:" + cloudPort)
                        .topic(BridgeTopic.of(BridgeTopic.Direction.OUT, "sensors/#")
                                .withPrefixes("", "sites/cabin/")))
                .start();
    }
}
