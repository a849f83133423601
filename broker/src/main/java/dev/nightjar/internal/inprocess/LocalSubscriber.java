package dev.nightjar.internal.inprocess;

import dev.nightjar.api.Message;
import dev.nightjar.api.ReasonCode;
import dev.nightjar.api.RefusedException;
import dev.nightjar.api.Subscriber;
import dev.nightjar.internal.session.Loop;
import dev.nightjar.mqtt.codec.DeliveryOptions;
import dev.nightjar.mqtt.codec.MessageView;
import dev.nightjar.mqtt.codec.Messages;
import dev.nightjar.mqtt.codec.PacketType;
import dev.nightjar.mqtt.codec.PublishDecoder;
import dev.nightjar.mqtt.codec.Reader;
import dev.nightjar.mqtt.codec.Subscription;
import dev.nightjar.mqtt.codec.Version;
import dev.nightjar.util.Text;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One in-process subscription. A message is acknowledged when its handler has returned. */
final class LocalSubscriber implements LocalLink.Receiver, Subscriber {
    private static final Logger LOG = LoggerFactory.getLogger(LocalSubscriber.class);

    private final LocalLink link;
    private final String filter;
    private final Consumer<Message> handler;
    private final PublishDecoder decoder = new PublishDecoder();
    private final CompletableFuture<Void> subscribed = new CompletableFuture<>();
    private final CompletableFuture<Void> ended = new CompletableFuture<>();
    private volatile boolean closing;

    LocalSubscriber(Loop loop, Executor handlers, String filter, Consumer<Message> handler) {
        this.filter = filter;
        this.handler = handler;
        link = new LocalLink(loop, handlers, this);
    }

    /** Returns a future that completes with the SUBACK. */
    CompletableFuture<Void> start() {
        link.connect("subscriber");
        link.subscribe(new Subscription(filter, false, DeliveryOptions.of(2, false, 0)));
        return subscribed;
    }

    @Override
    public void onPacket(int firstByte, Reader body) {
        switch (firstByte >> 4) {
            case PacketType.PUBLISH -> onPublish(firstByte, body);
            case PacketType.PUBREL -> link.acknowledge(PacketType.PUBCOMP, body.packetId());
            case PacketType.SUBACK -> subscribed.complete(null);
            default -> {}
        }
    }

    private void onPublish(int firstByte, Reader body) {
        if (closing) {
            return;
        }
        MessageView message = decoder.read(firstByte, body, Version.V5);
        decoder.accept(0);
        try {
            handler.accept(Messages.from(message, 0));
        } catch (Throwable e) {
            LOG.error("The handler for {} failed", Text.quote(filter), e);
        }
        link.acknowledgeDelivery(message.qos(), decoder.packetId());
        message.clear();
    }

    @Override
    public void onClosed() {
        RefusedException failure = link.failure();
        subscribed.completeExceptionally(failure);
        if (closing || failure.reason() == ReasonCode.SERVER_SHUTTING_DOWN) {
            ended.complete(null);
        } else {
            LOG.warn("The in-process subscription to {} ended: {}", Text.quote(filter), failure.getMessage());
            ended.completeExceptionally(failure);
        }
    }

    @Override
    public CompletableFuture<Void> ended() {
        return ended.copy();
    }

    @Override
    public void close() {
        closing = true;
        link.disconnect();
    }
}
