package dev.nightjar.server.bench;

import static java.util.Objects.requireNonNull;

import dev.nightjar.client.ClientSession;
import dev.nightjar.wire.Bytes;
import dev.nightjar.wire.Publication;
import dev.nightjar.wire.Suback;
import dev.nightjar.wire.Welcome;
import org.jspecify.annotations.Nullable;

/** One connection of a run. */
abstract class Participant implements ClientSession.Listener {
    final Trial run;
    final String id;
    private @Nullable ClientSession session;

    Participant(Trial run, String id) {
        this.run = run;
        this.id = id;
    }

    final void opened(ClientSession opened) {
        session = opened;
    }

    final ClientSession session() {
        return requireNonNull(session);
    }

    final void leave() {
        if (session != null) {
            session.disconnect(Bytes.NONE);
        }
    }

    @Override
    public void onWelcome(Welcome welcome) {
        run.onReady();
    }

    @Override
    public void onMessage(Publication message, int ack) {
        run.tally.corrupt++;
    }

    @Override
    public void onSubscribed(Suback suback) {}

    @Override
    public void onPublished(int ack) {}

    @Override
    public void onProgress() {}

    @Override
    public final void onEnd(@Nullable String failure) {
        run.onEnd(failure);
    }
}
