package dev.nightjar.cluster.replica;

import dev.nightjar.state.Bounds;
import dev.nightjar.wire.Reader;
import dev.nightjar.wire.Subscription;
import dev.nightjar.wire.Writer;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** What a node's configuration means for the shared state. */
record Profile(Bounds bounds, Map<String, List<Subscription>> standing) {
    static final Profile NONE = new Profile(new Bounds(Long.MAX_VALUE, 0, 0), Map.of());

    Writer write(Writer out) {
        return out.i64(bounds.sessions())
                .i64(bounds.queuedPerSession())
                .list(
                        standing.entrySet(),
                        session -> CommandCodec.write(out.string(session.getKey()), session.getValue()));
    }

    static Profile read(Reader in) {
        var bounds = new Bounds(in.i64(), in.i64(), 0);
        var standing = new TreeMap<String, List<Subscription>>();
        in.list(() -> Map.entry(in.text(), CommandCodec.readSubscriptions(in)))
                .forEach(session -> standing.put(session.getKey(), session.getValue()));
        return new Profile(bounds, standing);
    }
}
