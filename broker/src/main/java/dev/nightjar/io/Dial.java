package dev.nightjar.io;

import java.util.function.Consumer;
import java.util.function.Function;

/** A way to reach another broker from one event loop. */
public interface Dial {
    /** Opens a link. Exactly one of the two is called, on the loop. */
    void open(Function<Link, Terminal> opened, Consumer<String> failed);

    /** Returns the address, for people. */
    String target();
}
