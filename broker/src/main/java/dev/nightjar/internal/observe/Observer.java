package dev.nightjar.internal.observe;

import dev.nightjar.admin.Fate;
import dev.nightjar.mqtt.codec.MessageView;
import java.util.function.Supplier;

/** Is told what becomes of messages. It changes nothing, so the state never depends on it. Each thread has its own. */
public interface Observer {
    Observer NONE = new Observer() {};

    /** Tells whether {@link #onStep} is of any use now. If not, callers can spare loading and decoding messages for it. */
    default boolean wantsSteps() {
        return false;
    }

    /** Called with one step of a message. The name is the display name of the subscriber or, if none is concerned, of the publisher. */
    default void onStep(MessageView message, String name, Fate fate, Supplier<String> detail) {}
}
