package dev.nightjar.queue;

import dev.nightjar.wire.Reader;
import dev.nightjar.wire.Writer;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * Says that a shared group dealt a run to a member.
 *
 * @param declinedBy the client ids of the members that had it before and could not receive it
 */
public record Deal(String group, List<String> declinedBy) {
    public Deal declinedAlsoBy(String clientId) {
        return new Deal(
                group, Stream.concat(declinedBy.stream(), Stream.of(clientId)).toList());
    }

    void write(Writer out) {
        out.string(group).varint(declinedBy.size());
        declinedBy.forEach(out::string);
    }

    static Deal read(Reader in) {
        String group = in.string("a group");
        var declinedBy = new ArrayList<String>();
        for (int count = in.varint(); count > 0; count--) {
            declinedBy.add(in.string("a client id"));
        }
        return new Deal(group, declinedBy);
    }
}
