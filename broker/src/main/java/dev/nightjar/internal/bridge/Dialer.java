package dev.nightjar.internal.bridge;

import dev.nightjar.mqtt.io.Link;
import dev.nightjar.mqtt.io.LinkListener;
import java.util.function.Consumer;
import java.util.function.Function;

/** A way to reach a remote broker from one event loop. */
public interface Dialer {
    /** Opens a link. Exactly one of the two is called, on the loop. */
    void open(Function<Link, LinkListener> opened, Consumer<String> failed);

    /** Returns the address, for people. */
    String target();
}
