package dev.nightjar.internal.session;

import static java.util.Objects.requireNonNull;

import dev.nightjar.api.Client;
import dev.nightjar.api.Events;
import dev.nightjar.api.Message;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Calls the embedder's code, so that an exception there fails one operation and never a loop. */
final class Hooks {
    private static final Logger LOG = LoggerFactory.getLogger(Hooks.class);

    private final @Nullable Events events;
    private final @Nullable BiConsumer<Client, Message> onPublish;

    Hooks(Settings settings) {
        events = settings.events();
        onPublish = settings.onPublish();
    }

    void emit(Consumer<Events> event) {
        if (events != null) {
            call("An event listener", () -> event.accept(requireNonNull(events)));
        }
    }

    boolean hearsMessages() {
        return onPublish != null;
    }

    void published(Client client, Message message) {
        call("The publish listener", () -> requireNonNull(onPublish).accept(client, message));
    }

    static boolean allows(BooleanSupplier question) {
        return ask("An access hook", question::getAsBoolean).orElse(false);
    }

    private static void call(String hook, Runnable call) {
        ask(hook, () -> {
            call.run();
            return true;
        });
    }

    /** Returns the hook's answer, or nothing if it fails. */
    static <T> Optional<T> ask(String hook, Supplier<T> question) {
        try {
            return Optional.of(question.get());
        } catch (Throwable e) { // A failed assertion in a test's hook is an Error.
            LOG.error("{} failed", hook, e);
            return Optional.empty();
        }
    }
}
