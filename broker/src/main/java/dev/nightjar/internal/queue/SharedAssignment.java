package dev.nightjar.internal.queue;

import dev.nightjar.mqtt.codec.Reader;
import dev.nightjar.mqtt.codec.Writer;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * Records that a shared group assigned a range to a member.
 *
 * @param declinedBy the client ids of the members that had it before and could not receive it
 */
public record SharedAssignment(String group, List<String> declinedBy) {
    public SharedAssignment declinedAlsoBy(String clientId) {
        return new SharedAssignment(
                group, Stream.concat(declinedBy.stream(), Stream.of(clientId)).toList());
    }

    void write(Writer out) {
        out.string(group).varint(declinedBy.size());
        declinedBy.forEach(out::string);
    }

    static SharedAssignment read(Reader in) {
        String group = in.string("a group");
        var declinedBy = new ArrayList<String>();
        for (int count = in.varint(); count > 0; count--) {
            declinedBy.add(in.string("a client id"));
        }
        return new SharedAssignment(group, declinedBy);
    }
}
