package dev.nightjar.cli.bench;

import static java.util.Objects.requireNonNull;

import dev.nightjar.mqtt.client.ClientSession;
import dev.nightjar.mqtt.codec.Bytes;
import dev.nightjar.mqtt.codec.ConnAck;
import dev.nightjar.mqtt.codec.DeliveryOptions;
import dev.nightjar.mqtt.codec.MessageView;
import dev.nightjar.mqtt.codec.SubAck;
import dev.nightjar.mqtt.codec.Subscription;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One connection of a benchmark. By itself it only connects; subclasses publish or subscribe. */
class BenchClient implements ClientSession.Listener {
    final BenchContext context;
    final String id;
    private @Nullable ClientSession session;

    BenchClient(BenchContext context, String id) {
        this.context = context;
        this.id = id;
    }

    final void opened(ClientSession opened) {
        session = opened;
    }

    final ClientSession session() {
        return requireNonNull(session);
    }

    final void subscribe(List<String> filters, int qos) {
        var requests =
                filters.stream().map(filter -> new Subscription(filter, false, DeliveryOptions.of(qos, false, 0)));
        session().subscribe(requests.toList(), Bytes.NONE);
    }

    final void disconnect() {
        if (session != null) {
            session.disconnect(Bytes.NONE);
        }
    }

    @Override
    public void onWelcome(ConnAck connAck) {
        context.connections().onReady();
    }

    @Override
    public void onMessage(MessageView message, int ack) {
        context.stats().corrupt++;
    }

    @Override
    public void onSubscribed(SubAck suback) {}

    @Override
    public void onPublished(int ack) {}

    @Override
    public void onProgress() {}

    @Override
    public final void onEnd(@Nullable String failure) {
        context.connections().onEnd(failure);
    }
}
