package dev.nightjar.internal.inprocess;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.nightjar.api.InvalidMessageException;
import dev.nightjar.api.Message;
import dev.nightjar.api.ReasonCode;
import dev.nightjar.api.RefusedException;
import dev.nightjar.api.Response;
import dev.nightjar.api.Sender;
import dev.nightjar.internal.session.Loop;
import dev.nightjar.mqtt.codec.DeliveryOptions;
import dev.nightjar.mqtt.codec.FixedHeader;
import dev.nightjar.mqtt.codec.MessageView;
import dev.nightjar.mqtt.codec.Messages;
import dev.nightjar.mqtt.codec.PacketType;
import dev.nightjar.mqtt.codec.Properties;
import dev.nightjar.mqtt.codec.ProtocolViolation;
import dev.nightjar.mqtt.codec.Reader;
import dev.nightjar.mqtt.codec.RetainHandling;
import dev.nightjar.mqtt.codec.Subscription;
import dev.nightjar.mqtt.codec.Utf8;
import dev.nightjar.mqtt.codec.Version;
import dev.nightjar.mqtt.topic.Levels;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Checks the program's messages, and keeps a connection for them. */
public final class LocalSender implements Sender {
    private final Supplier<Loop> loops;
    private final LocalPublisher.Plan plan;
    private final Consumer<Sender> onClosed;
    private final long packetLimit;
    private final Requests requests;
    private final Consumer<MessageView> onMessage;
    private @Nullable LocalPublisher publisher;
    private boolean hearsReplies;
    private boolean closed;

    LocalSender(
            Supplier<Loop> loops,
            LocalPublisher.Plan plan,
            ScheduledExecutorService timers,
            long packetLimit,
            Consumer<MessageView> onMessage,
            Consumer<Sender> onClosed) {
        this.onMessage = onMessage;
        this.loops = loops;
        this.plan = plan;
        this.onClosed = onClosed;
        this.packetLimit = packetLimit;
        requests = new Requests(timers, plan.callbacks());
    }

    /** Waits while the broker is far behind. */
    public void awaitRoom() throws InterruptedException {
        publisher(false).awaitRoom();
    }

    @Override
    public CompletableFuture<List<ReasonCode>> publish(List<Message> messages) {
        var packets = new ArrayList<LocalPublisher.Packet>(messages.size());
        for (Message message : messages) {
            packets.add(checked(message, packets.size()));
        }
        return packets.isEmpty()
                ? CompletableFuture.completedFuture(List.of())
                : publisher(false).publish(packets);
    }

    @Override
    public CompletableFuture<List<Response>> request(Message message, int replies, Duration timeout) {
        return requests.ask(
                message, replies, timeout, addressed -> publisher(true).publish(List.of(checked(addressed, 0))));
    }

    /** Fails the requests that still wait. */
    void failRequests() {
        requests.failAll(new RefusedException(ReasonCode.SERVER_SHUTTING_DOWN, "the sender or the broker is closed"));
    }

    /** Fails here what would otherwise end the connection that other callers share. */
    private LocalPublisher.Packet checked(Message message, int index) {
        try {
            int topicLength = checkTopic(message.topic());
            byte[] packet = Messages.toPacket(message, 1);
            if (packet.length > packetLimit) {
                throw new ProtocolViolation(
                        ReasonCode.PACKET_TOO_LARGE,
                        "the message takes %d bytes, and the limit is %d".formatted(packet.length, packetLimit));
            }
            int bodyAt = FixedHeader.headerSize(FixedHeader.measure(packet, 0, packet.length));
            var properties =
                    new Reader().over(packet, bodyAt + 2 + topicLength + (message.qos() > 0 ? 2 : 0), packet.length);
            if (packet[properties.position()] != 0) {
                new Properties().read(properties, PacketType.PUBLISH, Version.V5);
            }
            return new LocalPublisher.Packet(packet, message.qos(), bodyAt + 2 + topicLength);
        } catch (ProtocolViolation e) {
            throw new InvalidMessageException(e.reason(), e.explanation(), index);
        }
    }

    private static int checkTopic(String topic) {
        try {
            byte[] bytes = topic.getBytes(UTF_8);
            Utf8.checkTopic(bytes, 0, bytes.length, "the topic name");
            if (!Levels.withinLimit(topic)) {
                throw Levels.tooDeep();
            }
            if (bytes.length > 0xFFFF) {
                throw ProtocolViolation.malformed("the topic name has more than 65,535 bytes");
            }
            return bytes.length;
        } catch (ProtocolViolation e) {
            throw new ProtocolViolation(ReasonCode.TOPIC_NAME_INVALID, e.explanation());
        }
    }

    @Override
    public synchronized void close() {
        closed = true;
        onClosed.accept(this);
        failRequests();
        if (publisher != null) {
            publisher.disconnect();
        }
    }

    LocalPublisher connection() {
        return publisher(false);
    }

    private void hear(MessageView message) {
        if (!requests.takeIfReply(message)) {
            onMessage.accept(message);
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // A refusal ends the connection, and so fails the request.
    private synchronized LocalPublisher publisher(boolean forRequest) {
        if (closed) {
            throw new IllegalStateException("the sender is closed");
        }
        if (publisher == null || publisher.isClosed()) {
            publisher = new LocalPublisher(loops.get(), plan, this::hear);
            hearsReplies = false;
        }
        if (forRequest && !hearsReplies) {
            // Replies come at QoS 0, since nothing is lost in memory.
            publisher.subscribe(
                    new Subscription(requests.filter(), false, DeliveryOptions.of(0, false, 0), RetainHandling.NEVER));
            hearsReplies = true;
        }
        return publisher;
    }
}
