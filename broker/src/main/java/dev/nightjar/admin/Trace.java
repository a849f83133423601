package dev.nightjar.admin;

import java.util.List;
import java.util.Optional;

/** Records what becomes of some messages, until its time is up or it is full. */
public interface Trace {
    /** Returns the events from a position on, which counts from 0. */
    List<TraceEvent> events(int from, int most);

    /** Returns why it has stopped, once it has. */
    Optional<String> ending();

    /** Stops recording. The events so far can still be read. */
    void stop();
}
