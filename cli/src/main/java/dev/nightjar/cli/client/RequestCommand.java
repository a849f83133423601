package dev.nightjar.cli.client;

import static java.util.Objects.requireNonNull;

import dev.nightjar.mqtt.codec.DeliveryOptions;
import dev.nightjar.mqtt.codec.MessageView;
import dev.nightjar.mqtt.codec.PacketType;
import dev.nightjar.mqtt.codec.Properties;
import dev.nightjar.mqtt.codec.Property;
import dev.nightjar.mqtt.codec.PropertyList;
import dev.nightjar.mqtt.codec.RetainHandling;
import dev.nightjar.mqtt.codec.Subscription;
import dev.nightjar.util.Text;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "request",
        description = "Publish a request, and print the reply that has its Correlation Data.",
        sortOptions = false,
        abbreviateSynopsis = true)
public final class RequestCommand implements Callable<Integer> {
    @Option(
            names = {"-t", "--topic"},
            paramLabel = "TOPIC",
            required = true,
            description = "Where the request goes.")
    String topic = "";

    @Option(
            names = {"-W", "--timeout"},
            paramLabel = "SECONDS",
            description = "Give up after so long, with status 27. Default: 10.")
    double seconds = 10;

    @Mixin
    MessageFlags message = new MessageFlags();

    @Mixin
    MessagePrinter printer = new MessagePrinter();

    @Mixin
    SessionFlags session = new SessionFlags();

    @Override
    public Integer call() {
        byte[] payload = message.payload("");
        PropertyList properties =
                withDefault(message.properties(session), Property.CORRELATION_DATA, SessionFlags.randomId());
        try (BlockingClient client = session.connect(
                withDefault(session.properties.of(PacketType.CONNECT), Property.REQUEST_RESPONSE_INFORMATION, "1"),
                seconds)) {
            String prefix = Objects.requireNonNullElse(client.connAck().responseInformation(), "reply");
            Properties sent = withDefault(properties, Property.RESPONSE_TOPIC, prefix + "/" + SessionFlags.randomId())
                    .read();
            var replies = new Subscription(
                    requireNonNull(sent.string(Property.RESPONSE_TOPIC)),
                    true,
                    DeliveryOptions.of(session.qos(), false, 0),
                    RetainHandling.NEVER);
            client.subscribe(
                    List.of(replies),
                    session.properties.of(PacketType.SUBSCRIBE).toBytes());
            client.publish(MessageView.of(topic, session.qos(), false, properties.toBytes(), payload));
            client.flush();
            client.throwIfRefused();
            return awaitReply(client, requireNonNull(sent.binary(Property.CORRELATION_DATA)));
        }
    }

    private static PropertyList withDefault(PropertyList list, Property property, String value) {
        return list.read().has(property) ? list : list.add(property, value);
    }

    private int awaitReply(BlockingClient client, byte[] correlation) {
        for (List<InboundQueue.Delivery> next = client.receive(1); !next.isEmpty(); next = client.receive(1)) {
            client.acknowledge(next);
            if (Arrays.equals(next.getFirst().message().correlationData().orElse(null), correlation)) {
                printer.print(next.getFirst());
                printer.flush();
                return 0;
            }
        }
        throw new TimedOutException("no reply came in time"
                + (client.hadNoSubscribers() ? "; nobody subscribes to " + Text.quote(topic) : ""));
    }
}
