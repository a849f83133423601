package dev.nightjar.cli.bench;

import static java.util.Objects.requireNonNull;

import dev.nightjar.mqtt.client.ClientSession;
import dev.nightjar.mqtt.codec.Bytes;
import dev.nightjar.mqtt.codec.ConnAck;
import dev.nightjar.mqtt.codec.MessageView;
import dev.nightjar.mqtt.codec.SubAck;
import org.jspecify.annotations.Nullable;

/** One connection of a run. */
abstract class BenchClient implements ClientSession.Listener {
    final BenchRun run;
    final String id;
    private @Nullable ClientSession session;

    BenchClient(BenchRun run, String id) {
        this.run = run;
        this.id = id;
    }

    final void opened(ClientSession opened) {
        session = opened;
    }

    final ClientSession session() {
        return requireNonNull(session);
    }

    final void disconnect() {
        if (session != null) {
            session.disconnect(Bytes.NONE);
        }
    }

    @Override
    public void onWelcome(ConnAck connAck) {
        run.onReady();
    }

    @Override
    public void onMessage(MessageView message, int ack) {
        run.stats.corrupt++;
    }

    @Override
    public void onSubscribed(SubAck suback) {}

    @Override
    public void onPublished(int ack) {}

    @Override
    public void onProgress() {}

    @Override
    public final void onEnd(@Nullable String failure) {
        run.onEnd(failure);
    }
}
