package dev.nightjar.internal.loop;

import static java.util.Objects.requireNonNull;

import dev.nightjar.api.ReasonCode;
import dev.nightjar.internal.registry.StoredAccess;
import dev.nightjar.internal.state.Command;
import dev.nightjar.internal.state.Effect;
import dev.nightjar.mqtt.codec.ProtocolViolation;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The life of one client on its event loop, whatever carries it: pausing its requests, ending it, and containing its failures. */
public final class Connection {
    private static final Logger LOG = LoggerFactory.getLogger(Connection.class);

    /** The session that a connection has asked for. Until that is open, it needs only {@link #close}. */
    public interface Attachment {
        /** Stops, and returns the command that closes the session. */
        Command.CloseSession close(Ending why);

        default void onQueueEffect(Effect.OnConnection effect) {}

        default void onAccessChanged(StoredAccess access) {}

        default void endTurn() {}

        /** Returns what it holds of the memory budget. */
        default long heldBytes() {
            return 0;
        }

        /** Frees the memory that can go without losing a message at QoS 1 or 2. */
        default void shed() {}

        /** Tells whether the client is far behind, and takes next to nothing. */
        default boolean isStalled() {
            return false;
        }
    }

    /** Keeps track of a loop's connections. */
    interface Registry {
        void onBusy(Connection connection);

        void onClosed(Connection connection);
    }

    private final long id;
    private final EventLoop loop;
    private final Registry registry;
    private final ClientEndpoint endpoint;
    private final ReplyQueue replies;
    private @Nullable Attachment session;
    private @Nullable Latch awaited;
    private @Nullable Ending ending;
    private boolean finishing;
    private boolean busy;
    private boolean closed;

    Connection(long id, EventLoop loop, Registry registry, CommandBuffer commands, ClientEndpoint endpoint) {
        this.id = id;
        this.loop = loop;
        this.registry = registry;
        this.endpoint = endpoint;
        replies = new ReplyQueue(commands, endpoint);
    }

    /** Returns a number that no other connection of this process has. */
    public long id() {
        return id;
    }

    public ClientEndpoint endpoint() {
        return endpoint;
    }

    public ReplyQueue replies() {
        return replies;
    }

    public void attach(Attachment attachment) {
        session = attachment;
    }

    public @Nullable Attachment attachment() {
        return session;
    }

    /** Runs a step on this connection's behalf, so that whatever goes wrong ends only this connection. */
    public void guarded(Runnable step) {
        try {
            if (ending == null) {
                step.run();
                markBusy();
            }
        } catch (RuntimeException | Error e) {
            fail(e);
        }
    }

    public void fail(Throwable cause) {
        if (cause instanceof ProtocolViolation violation) {
            end(Ending.of(violation));
        } else {
            LOG.error("Unexpected failure on the connection of {}", endpoint.describe(), cause);
            abort(Ending.FAILURE);
        }
    }

    public void onEffect(Effect.OnConnection effect) {
        try {
            if (effect instanceof Effect.Answer answer) {
                replies.onAnswer(answer);
                markBusy();
            } else if (effect instanceof Effect.Disconnect order) {
                finishAndEnd(Ending.of(order.why()));
            } else if (effect instanceof Effect.SessionLost lost) {
                abort(Ending.of(lost.why()));
            } else if (effect instanceof Effect.AccessChanged changed && session != null) {
                session.onAccessChanged(changed.access());
            } else if (session != null && ending == null) {
                session.onQueueEffect(effect);
            }
        } catch (RuntimeException | Error e) {
            fail(e);
        }
    }

    /** Pauses the client's requests until a latch opens. Returns false if they must go on, because the connection is about to end. */
    public boolean waitFor(Latch latch) {
        if (!finishing && awaited != latch) {
            awaited = latch;
            endpoint.pause();
            latch.whenOpen(() -> loop.execute(() -> guarded(() -> {
                awaited = awaited == latch ? null : awaited;
                endpoint.resume();
            })));
        }
        return !finishing;
    }

    /** Tells whether the request in hand must wait for a gate to open, and if so pauses. */
    public boolean waitsAt(ByteGate gate, long requestBytes) {
        Latch latch = gate.closedUntil(requestBytes);
        return latch != null && waitFor(latch);
    }

    public void pauseFor(long millis) {
        var over = new Latch();
        loop.schedule(millis, over::open);
        waitFor(over);
    }

    /** Has this connection flushed at the end of the turn. */
    public void markBusy() {
        if (!busy) {
            busy = true;
            registry.onBusy(this);
        }
    }

    void endTurn() {
        if (session != null) {
            guarded(session::endTurn);
        }
        busy = false;
    }

    long heldBytes() {
        return closed ? 0 : endpoint.heldBytes() + (session == null || ending != null ? 0 : session.heldBytes());
    }

    boolean isStalled() {
        return session != null && session.isStalled();
    }

    /** Sheds what may be shed, and ends the connection if that is not most of what it holds. */
    void releaseMemory() {
        long before = heldBytes();
        if (session != null && ending == null) {
            session.shed();
        }
        if (heldBytes() > before / 2) {
            end(Ending.byBroker(
                    ReasonCode.QUOTA_EXCEEDED, "the broker is short of memory, and holds " + before + " bytes for it"));
            close(false);
        }
    }

    /** Ends the connection after handling the requests that have already arrived. */
    void finishAndEnd(Ending why) {
        finishing = true;
        guarded(endpoint::finishRequests);
        end(why);
    }

    /** Ends the connection without the replies that wait for the commit log. A socket that has sent nothing yet stays open. */
    void abort(Ending why) {
        if (!endpoint.isSilent()) {
            end(why);
            close(true);
        }
    }

    /** Stops taking requests and delivering. The endpoint closes once the replies owed have gone out and the session is closed. */
    public void end(Ending why) {
        if (ending != null) {
            return;
        }
        ending = why;
        endpoint.onEnding(why);
        if (session == null) {
            close(true);
        } else {
            replies.submit(session.close(why), 0, answer -> close(true));
        }
    }

    public boolean isEnding() {
        return ending != null;
    }

    private void close(boolean mayLinger) {
        if (!closed) {
            closed = true;
            registry.onClosed(this);
            endpoint.onClosed(requireNonNull(ending), mayLinger);
        }
    }
}
