package dev.nightjar.internal.hooks;

import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Calls the embedding application's code, so that an exception there fails one operation and never an event loop. */
public final class Hooks {
    private static final Logger LOG = LoggerFactory.getLogger(Hooks.class);

    private Hooks() {}

    /** Asks an access hook. If it fails, the answer is no. */
    public static boolean allows(BooleanSupplier question) {
        return ask("An access hook", question::getAsBoolean).orElse(false);
    }

    public static void call(String hook, Runnable call) {
        ask(hook, () -> {
            call.run();
            return true;
        });
    }

    /** Returns the hook's answer, or nothing if it fails. */
    public static <T> Optional<T> ask(String hook, Supplier<T> question) {
        try {
            return Optional.of(question.get());
        } catch (Throwable e) { // A failed assertion in a test's hook is an Error.
            LOG.error("{} failed", hook, e);
            return Optional.empty();
        }
    }
}
