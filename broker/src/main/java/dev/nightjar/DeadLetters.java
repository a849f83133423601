package dev.nightjar;

import dev.nightjar.admin.DeadLetter;
import dev.nightjar.api.Message;
import dev.nightjar.api.ReasonCode;
import dev.nightjar.api.RefusedException;
import dev.nightjar.api.UserProperty;
import dev.nightjar.internal.session.Engine;
import dev.nightjar.internal.state.Command;
import dev.nightjar.internal.state.Retained;
import dev.nightjar.mqtt.codec.Messages;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The dead letters of one bridge or feed. Each is retained one level below a topic, under its id. What others retain there is ignored.
 * Methods block, and throw {@link RefusedException} while the store cannot be used.
 */
public final class DeadLetters {
    /** Begins the topics of dead letters, unless a feed's reader chooses others. */
    public static final String TOPIC_PREFIX = Retained.DEAD_LETTERS;

    private static final int AT_ONCE = 256;

    private final Engine engine;
    private final Inspector inspector;
    private final String sessionId;
    private final String prefix;
    private final Runnable beforeResending;

    DeadLetters(Engine engine, String sessionId, String topic, Runnable beforeResending) {
        this.engine = engine;
        this.sessionId = sessionId;
        this.beforeResending = beforeResending;
        inspector = new Inspector(engine);
        prefix = topic + "/";
    }

    /**
     * Stores a letter under an id, whatever topic the message has, and returns once it is on disk. No subscriber is told. Its user
     * properties {@code topic}, and {@code reason} or {@code status}, describe it in lists.
     */
    public void add(String id, Message letter) {
        byte[] record =
                Messages.toRetained(letter, prefix + id, engine.now().millis()).record();
        if (Inspector.await(engine.submit(ticket -> new Command.StoreDeadLetter(ticket, sessionId, record))) == 0) {
            throw RefusedException.of(ReasonCode.QUOTA_EXCEEDED);
        }
    }

    /** Lists all in the order of their ids, or the one with an id. */
    public Stream<DeadLetter> list(@Nullable String id) {
        if (id != null && !id.matches("[^/+#]+")) {
            return Stream.empty();
        }
        return inspector
                .retained(prefix + (id == null ? "+" : id))
                .filter(value -> value.publisher().equals(sessionId))
                .map(this::describe);
    }

    private DeadLetter describe(Retained.Value value) {
        Message letter = Messages.from(value.message(), engine.now().millis());
        return new DeadLetter(
                letter.topic().substring(prefix.length()),
                Instant.ofEpochMilli(value.publishedAtMillis()),
                property(letter, "topic").orElse(""),
                property(letter, "reason")
                        .or(() -> property(letter, "status").map(status -> "status " + status))
                        .orElse(""),
                property(letter, "retried").equals(Optional.of("true")),
                letter);
    }

    private static Optional<String> property(Message letter, String name) {
        return letter.userProperties().stream()
                .filter(property -> property.name().equals(name))
                .map(UserProperty::value)
                .findFirst();
    }

    /** Moves all, or the one with an id, to the end of the queue, and returns how many. One that no rule covers any more stays. */
    public long resend(@Nullable String id) {
        beforeResending.run();
        return forEachBatch(
                id,
                topics -> topics.stream()
                        .map(topic -> engine.submit(ticket -> new Command.ResendDeadLetter(ticket, sessionId, topic)))
                        .toList()
                        .stream()
                        .filter(position -> Inspector.await(position) >= 0)
                        .count());
    }

    /** Deletes all, or the one with an id, and returns how many. */
    public long delete(@Nullable String id) {
        return forEachBatch(
                id, topics -> Inspector.await(engine.submit(ticket -> new Command.DeleteRetained(ticket, topics))));
    }

    /** Leaves out those that are stored meanwhile, since a letter that is sent again may come straight back. */
    private long forEachBatch(@Nullable String id, ToLongFunction<List<String>> action) {
        Instant began = Instant.ofEpochMilli(engine.now().wallMillis());
        return Inspector.sumOverBatches(
                list(id).filter(letter -> !letter.time().isAfter(began))
                        .map(letter -> letter.letter().topic()),
                AT_ONCE,
                action);
    }
}
