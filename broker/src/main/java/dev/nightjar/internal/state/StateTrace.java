package dev.nightjar.internal.state;

import dev.nightjar.admin.Fate;
import dev.nightjar.internal.observe.Observer;
import dev.nightjar.internal.queue.MessageRange;
import dev.nightjar.internal.queue.Queue;
import dev.nightjar.mqtt.codec.MessageView;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Tells the observer what the state machine does with messages. It only reads, and is charged to no budget. */
final class StateTrace {
    private static final int READ_BYTES_PER_COMMIT = 4 << 20;

    private Observer observer = Observer.NONE;
    private int readBytesLeft;

    /** Returns the previous observer. */
    Observer setObserver(Observer next) {
        Observer previous = observer;
        observer = next;
        return previous;
    }

    void beginCommit() {
        readBytesLeft = READ_BYTES_PER_COMMIT;
    }

    void step(MessageRange range, QueueOwner owner, Fate fate, String detail) {
        if (observer.wantsSteps()) {
            var message = new MessageView();
            for (int at = range.from(); at < range.to(); ) {
                at = message.read(range.data(), at);
                observer.onStep(message, owner.displayName(), fate, () -> detail);
            }
        }
    }

    void step(MessageView message, Publisher publisher, Fate fate, String detail) {
        if (observer.wantsSteps()) {
            observer.onStep(message, publisher.displayName(), fate, () -> detail);
        }
    }

    void notAuthorized(MessageView message, SessionState session, Supplier<String> reason) {
        if (observer.wantsSteps()) {
            observer.onStep(message, session.displayName(), Fate.NOT_AUTHORIZED, reason);
        }
    }

    void expired(QueueOwner owner, Stream<MessageRange> ranges) {
        if (canTraceQueueOf(owner)) {
            ranges.forEach(range -> step(range, owner, Fate.EXPIRED, "while it waited"));
        }
    }

    /** Reports a queue that is about to be emptied. Only its newest messages can belong to a running trace. */
    void emptying(QueueOwner owner, Queue queue, Fate fate, String detail) {
        if (canTraceQueueOf(owner) && readBytesLeft > 0) {
            for (MessageRange range : queue.newestUnsent(readBytesLeft)) {
                readBytesLeft -= range.size();
                step(range, owner, fate, detail);
            }
        }
    }

    /** A feed's queue holds envelopes rather than the messages themselves. */
    private boolean canTraceQueueOf(QueueOwner owner) {
        return observer.wantsSteps() && !(owner instanceof SessionState session && session.isFeed());
    }
}
