package dev.nightjar.local;

import dev.nightjar.api.Message;
import dev.nightjar.api.ReasonCode;
import dev.nightjar.api.RefusedException;
import dev.nightjar.api.Subscriber;
import dev.nightjar.session.Loop;
import dev.nightjar.wire.Bytes;
import dev.nightjar.wire.Grant;
import dev.nightjar.wire.Messages;
import dev.nightjar.wire.PacketType;
import dev.nightjar.wire.Publication;
import dev.nightjar.wire.PublishDecoder;
import dev.nightjar.wire.Reader;
import dev.nightjar.wire.Subscribe;
import dev.nightjar.wire.Subscription;
import dev.nightjar.wire.Text;
import dev.nightjar.wire.Version;
import dev.nightjar.wire.Writer;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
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
    private @Nullable RefusedException failure;
    private volatile boolean closing;

    LocalSubscriber(Loop loop, Executor handlers, String filter, Consumer<Message> handler) {
        this.filter = filter;
        this.handler = handler;
        link = new LocalLink(loop, handlers, this);
    }

    /** Returns a future that completes with the SUBACK. */
    CompletableFuture<Void> start() {
        var request = new Subscribe.Request(
                new Subscription(filter, false, Grant.of(2, false, 0)), Subscribe.RetainHandling.ALWAYS);
        link.connect();
        link.send(new Subscribe(1, List.of(request)).toPacket(Version.V5, Bytes.NONE));
        return subscribed;
    }

    @Override
    public void onPacket(int firstByte, Reader body) {
        int type = firstByte >> 4;
        switch (type) {
            case PacketType.PUBLISH -> onPublish(firstByte, body);
            case PacketType.PUBREL -> reply(PacketType.PUBCOMP, body.packetId());
            case PacketType.SUBACK -> {
                body.packetId();
                int code = body.data()[body.end() - 1] & 0xFF;
                if (code < 0x80) {
                    subscribed.complete(null);
                } else {
                    failure = LocalLink.refusal(code, body, type);
                    close();
                }
            }
            default -> failure = failure != null ? failure : LocalLink.farewell(type, body);
        }
    }

    private void onPublish(int firstByte, Reader body) {
        if (closing) {
            return;
        }
        Publication message = decoder.read(firstByte, body, Version.V5);
        decoder.accept(0);
        try {
            handler.accept(Messages.from(message, 0));
        } catch (Throwable e) {
            LOG.error("The handler for {} failed", Text.quote(filter), e);
        }
        if (message.qos() > 0) {
            reply(message.qos() == 1 ? PacketType.PUBACK : PacketType.PUBREC, decoder.packetId());
        }
        message.clear();
    }

    private void reply(int type, int packetId) {
        link.send(new Writer().u16(packetId).toPacket(PacketType.firstByte(type)));
    }

    @Override
    public void onClosed() {
        subscribed.completeExceptionally(
                failure != null ? failure : new RefusedException(ReasonCode.UNSPECIFIED_ERROR, "the connection ended"));
        if (failure == null || failure.reason() == ReasonCode.SERVER_SHUTTING_DOWN) {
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
        link.send(PacketType.bare(PacketType.DISCONNECT));
    }
}
