package dev.nightjar.mqtt.session;

import dev.nightjar.api.ReasonCode;
import dev.nightjar.mqtt.codec.MessageView;
import dev.nightjar.mqtt.codec.ProtocolViolation;
import dev.nightjar.mqtt.io.MemoryBudget;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** The topic aliases that a client has set. They end with its connection [MQTT-3.3.2-7]. */
public final class Aliases {
    private static final int ENTRY_BYTES = 24;

    private final int highest;
    private final MemoryBudget memory;
    private byte[] @Nullable [] topics = new byte[0][];
    private long bytes;

    public Aliases(int highest, MemoryBudget memory) {
        this.highest = highest;
        this.memory = memory;
    }

    /** Gives a message without a topic the alias's, or makes the alias stand for the message's topic. */
    public void resolve(int alias, MessageView message) {
        if (alias == 0 || alias > highest) { // [MQTT-3.3.2-8, -9]
            throw new ProtocolViolation(
                    ReasonCode.TOPIC_ALIAS_INVALID, "topic alias " + alias + " is not from 1 to " + highest);
        }
        byte[] topic = alias < topics.length ? topics[alias] : null;
        if (message.topicLength() > 0) {
            set(alias, message.topicBytes(), topic);
        } else if (topic != null) {
            message.setTopic(topic, 0, topic.length);
        } else {
            throw ProtocolViolation.protocolError("topic alias " + alias + " has not been set");
        }
    }

    private void set(int alias, byte[] topic, byte @Nullable [] old) {
        long added = topic.length - (old == null ? -ENTRY_BYTES : (long) old.length);
        if (alias >= topics.length) {
            added += Integer.BYTES * (2L * alias - topics.length);
            topics = Arrays.copyOf(topics, 2 * alias);
        }
        topics[alias] = topic;
        bytes += added;
        memory.add(added);
    }

    public long bytes() {
        return bytes;
    }
}
