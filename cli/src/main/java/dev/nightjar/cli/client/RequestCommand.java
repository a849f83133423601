package dev.nightjar.cli.client;

import static java.util.Objects.requireNonNull;

import dev.nightjar.api.Message;
import dev.nightjar.api.ReplyTopic;
import dev.nightjar.connectors.JsonField;
import dev.nightjar.mqtt.TopicFilter;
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
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "request",
        description = "Publish a request, and print its reply.",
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

    @Option(
            names = "--reply-topic",
            paramLabel = "TOPIC",
            description = "Take the next message on this topic as the reply, for a device without MQTT 5.")
    @Nullable
    String replyTopic;

    @Option(
            names = "--match-field",
            paramLabel = "NAME",
            description = "With --reply-topic, a JSON field of the reply that must equal the request's.")
    @Nullable
    String matchField;

    @Mixin
    MessageFlags message = new MessageFlags();

    @Mixin
    MessagePrinter printer = new MessagePrinter();

    @Mixin
    SessionFlags session = new SessionFlags();

    @Override
    public Integer call() {
        byte[] payload = message.payload("");
        if (replyTopic == null && matchField != null) {
            throw new IllegalArgumentException("--match-field needs --reply-topic");
        }
        return replyTopic == null ? askByCorrelation(payload) : askOnTopic(payload, replyTopic);
    }

    private int askOnTopic(byte[] payload, String replies) {
        Function<Message, Optional<?>> key =
                matchField == null ? ReplyTopic.of(replies).key() : new JsonField(matchField);
        Optional<?> wanted = key.apply(Message.to(topic).payload(payload).build());
        if (wanted.isEmpty() || replies.equals(topic)) {
            throw new IllegalArgumentException(
                    wanted.isEmpty()
                            ? "the request must be JSON with the field to match"
                            : "the reply topic must differ from the request's");
        }
        PropertyList properties = message.properties(session);
        try (BlockingClient client = session.connect(session.properties.of(PacketType.CONNECT), seconds)) {
            send(
                    client,
                    TopicFilter.of(replies).toString(),
                    withDefault(properties, Property.RESPONSE_TOPIC, replies),
                    payload);
            // Before MQTT 5, only the retain flag tells an old message from a new one.
            return awaitReply(
                    client, reply -> !reply.retain() && key.apply(reply).equals(wanted));
        }
    }

    private int askByCorrelation(byte[] payload) {
        PropertyList properties =
                withDefault(message.properties(session), Property.CORRELATION_DATA, SessionFlags.randomId());
        try (BlockingClient client = session.connect(
                withDefault(session.properties.of(PacketType.CONNECT), Property.REQUEST_RESPONSE_INFORMATION, "1"),
                seconds)) {
            String prefix = Objects.requireNonNullElse(client.connAck().responseInformation(), "reply");
            Properties sent = withDefault(properties, Property.RESPONSE_TOPIC, prefix + "/" + SessionFlags.randomId())
                    .read();
            send(client, requireNonNull(sent.string(Property.RESPONSE_TOPIC)), properties, payload);
            byte[] correlation = sent.binary(Property.CORRELATION_DATA);
            return awaitReply(
                    client, reply -> Arrays.equals(reply.correlationData().orElse(null), correlation));
        }
    }

    private void send(BlockingClient client, String replies, PropertyList properties, byte[] payload) {
        var subscription =
                new Subscription(replies, true, DeliveryOptions.of(session.qos(), false, 0), RetainHandling.NEVER);
        client.subscribe(
                List.of(subscription),
                session.properties.of(PacketType.SUBSCRIBE).toBytes());
        client.publish(MessageView.of(topic, session.qos(), false, properties.toBytes(), payload));
        client.flush();
        client.throwIfRefused();
    }

    private static PropertyList withDefault(PropertyList list, Property property, String value) {
        return list.read().has(property) ? list : list.add(property, value);
    }

    private int awaitReply(BlockingClient client, Predicate<Message> isReply) {
        for (List<InboundQueue.Delivery> next = client.receive(1); !next.isEmpty(); next = client.receive(1)) {
            client.acknowledge(next);
            if (isReply.test(next.getFirst().message())) {
                printer.print(next.getFirst());
                printer.flush();
                return 0;
            }
        }
        throw new TimedOutException("no reply came in time"
                + (client.hadNoSubscribers() ? "; nobody subscribes to " + Text.quote(topic) : ""));
    }
}
