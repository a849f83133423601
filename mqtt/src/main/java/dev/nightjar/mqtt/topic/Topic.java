package dev.nightjar.mqtt.topic;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.nightjar.mqtt.codec.Bytes;
import dev.nightjar.mqtt.codec.MessageView;
import dev.nightjar.mqtt.codec.Utf8;
import org.jspecify.annotations.Nullable;

/** The topic of the message that is being handled. Consecutive messages mostly have the same topic, so it is checked and split only when it changes. Without that, 50 pairs of clients at QoS 0 are 28% slower. */
public final class Topic {
    private static final int SLACK = Long.BYTES;

    final Levels levels = new Levels();
    final FilterLookup lookup = new FilterLookup();
    private byte[] text = new byte[128];
    /** The text before, which the levels compare with while they are split anew. */
    private byte[] spare = new byte[128];

    private int length = -1;
    private long serial;
    private @Nullable String name;

    /** Returns a valid filter, or topic, to look up in {@code FilterSet}. */
    public static Topic ofFilter(String filter) {
        var topic = new Topic();
        topic.text = filter.getBytes(UTF_8);
        topic.length = topic.text.length;
        topic.levels.split(topic.text, 0, topic.length);
        return topic;
    }

    /** Switches to a message's topic, and throws if it is not a valid topic name. */
    public void set(MessageView message) {
        int at = message.topicAt();
        int newLength = message.topicLength();
        if (newLength != length || !Bytes.same(text, 0, message.topicData(), at, length)) {
            change(message.topicData(), at, newLength);
        }
    }

    private void change(byte[] data, int at, int newLength) {
        byte[] before = text;
        text = newLength + SLACK > spare.length ? new byte[newLength + SLACK] : spare;
        spare = before;
        System.arraycopy(data, at, text, 0, newLength);
        serial++;
        name = null;
        length = -1; // Stays so if the topic is not valid.
        if (!levels.split(text, 0, newLength) || newLength == 0) {
            Utf8.checkTopic(text, 0, newLength, "the topic name");
        }
        length = newLength;
    }

    /** Returns a number that changes whenever the topic does. */
    public long serial() {
        return serial;
    }

    /** Tells whether an answer that was found for an earlier serial, by looking at some levels only, still holds. */
    public boolean isUnchangedSince(long earlierSerial, long levelBits) {
        return serial == earlierSerial || (serial == earlierSerial + 1 && (levels.changed() & levelBits) == 0);
    }

    /** Returns the levels that lookups in {@code FilterSet} have looked at since the last call. */
    public long takeConsultedLevels() {
        return lookup.takeConsulted();
    }

    public boolean isReserved() {
        return text[0] == '$';
    }

    public String name() {
        if (name == null) {
            name = new String(text, 0, length, UTF_8);
        }
        return name;
    }
}
