package dev.nightjar.internal.session;

import dev.nightjar.admin.Fate;
import dev.nightjar.api.ReasonCode;
import dev.nightjar.internal.observe.Tracer;
import dev.nightjar.internal.origin.OwnIds;
import dev.nightjar.mqtt.codec.Ack;
import dev.nightjar.mqtt.codec.FeedEnvelope;
import dev.nightjar.mqtt.codec.MessageView;
import java.util.HashMap;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Tells the running traces what one client's outbox does. */
final class OutboxTrace {
    final Tracer tracer;

    private final Session session;

    /** What records the acknowledgement of each traced delivery, by packet id. */
    private final Map<Integer, BiConsumer<Fate, String>> awaited = new HashMap<>();

    OutboxTrace(Session session, Tracer tracer) {
        this.tracer = tracer;
        this.session = session;
    }

    void sent(MessageView message, Outbox.Sent sent, int qos, boolean duplicate, int packetId) {
        switch (sent) {
            case NO_ROOM -> {}
            case AWAITING_ACK, SENT_AT_QOS_0 -> {
                var later = note(message, Fate.DELIVERED, () -> (duplicate ? "again, " : "") + "at QoS " + qos);
                if (later != null && sent == Outbox.Sent.AWAITING_ACK) {
                    awaited.put(packetId, later);
                }
            }
            case DENIED ->
                note(
                        message,
                        Fate.NOT_AUTHORIZED,
                        () -> session.permissions.whyNotReceive(session.loop.topicOf(message)));
            case SET_ASIDE ->
                note(message, Fate.REFUSED, () -> "the other broker does not take it, so it becomes a dead letter");
            case TOO_LARGE ->
                note(
                        message,
                        Fate.TOO_LARGE,
                        () -> "its Maximum Packet Size is " + session.connection.peer.maximumPacketSize());
        }
    }

    void acknowledged(int ack) {
        BiConsumer<Fate, String> later = awaited.remove(Ack.packetId(ack));
        if (later != null && Ack.isFailure(ack)) {
            later.accept(
                    Fate.REFUSED,
                    "it answered with " + ReasonCode.of(Ack.reasonCode(ack)).describe());
        } else if (later != null) {
            later.accept(Fate.ACKNOWLEDGED, "");
        }
    }

    @Nullable
    BiConsumer<Fate, String> note(MessageView message, Fate fate, Supplier<String> detail) {

        String id = session.origin.clientId();
        return tracer.note(
                id.startsWith(OwnIds.FEED) ? FeedEnvelope.open(message).message() : message,
                OwnIds.shown(id),
                fate,
                detail);
    }
}
