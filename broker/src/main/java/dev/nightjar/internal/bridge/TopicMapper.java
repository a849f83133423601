package dev.nightjar.internal.bridge;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.nightjar.bridge.BridgeTopic;
import dev.nightjar.mqtt.codec.MessageView;
import dev.nightjar.mqtt.codec.PropertyRewriter;
import dev.nightjar.mqtt.codec.Via;
import dev.nightjar.mqtt.codec.Writer;
import dev.nightjar.mqtt.topic.Levels;
import dev.nightjar.mqtt.topic.Topic;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Translates a bridge's messages between the two brokers: their topics, their response topics and the brokers that they have passed. */
final class TopicMapper {
    /**
     * One direction. A reply travels the other way, so the rules of that direction name the response topic.
     */
    private record Direction(PrefixRules topics, PrefixRules responseTopics) {
        static Direction from(boolean local, List<BridgeTopic> rules) {
            return new Direction(
                    new PrefixRules(TopicRule.of(rules, local), local),
                    new PrefixRules(TopicRule.of(rules, !local), local));
        }
    }

    private final Direction in;
    private final Direction out;
    private final Topic localTopic = new Topic();
    private final @Nullable Via via;
    private final boolean retains;
    // A message that enters may cause one to leave before it has been handled, so each direction has its own copy.
    private final PropertyRewriter entering = new PropertyRewriter();
    private final PropertyRewriter leaving = new PropertyRewriter();
    private final MessageView responseTopic = new MessageView();

    /** Without a {@link Via}, the remote broker is not told which brokers a message has passed. */
    TopicMapper(List<BridgeTopic> topics, @Nullable Via via, boolean retains) {
        in = Direction.from(false, topics);
        out = Direction.from(true, topics);
        this.via = via;
        this.retains = retains;
    }

    /** Gives an incoming message its local topic, and tells whether a rule covers it. Throws if either topic is not valid. */
    boolean mapIncomingTopic(MessageView message) {
        boolean covered = rename(in, message);
        if (covered) {
            localTopic.set(message);
        }
        return covered;
    }

    private static boolean rename(Direction direction, MessageView message) {
        byte[] name = direction.topics.apply(message);
        if (name != null) {
            message.setTopic(name, 0, name.length);
        }
        return name != null;
    }

    /** Returns an incoming message, whose topic has been mapped, as it is to be published, or null if it has been here before. */
    @Nullable
    MessageView enter(MessageView message) {
        if (via != null && !via.admit(message)) {
            return null;
        }
        entering.begin();
        return entering.finish(message, newResponseTopic(in, message, entering), message.retain());
    }

    /** Returns a message as it is to be sent, or null if no rule lets it out. */
    @Nullable
    MessageView leave(MessageView message) {
        Writer properties = leaving.begin();
        if (via != null) {
            via.write(message, properties);
        }
        MessageView copy =
                leaving.finish(message, newResponseTopic(out, message, leaving), retains && message.retain());
        return rename(out, copy) ? copy : null;
    }

    /** Must be called when the result of {@link #enter} is no longer needed. */
    void releaseEntered() {
        entering.release();
    }

    /** Must be called when the result of {@link #leave} is no longer needed. */
    void releaseLeft() {
        leaving.release();
    }

    private byte @Nullable [] newResponseTopic(Direction direction, MessageView message, PropertyRewriter rewriter) {
        if (!direction.responseTopics.changesNames()) {
            return null;
        }
        byte[] old = rewriter.responseTopic(message);
        if (old == null || !Levels.withinLimit(new String(old, UTF_8))) {
            return null;
        }
        responseTopic.setTopic(old, 0, old.length);
        return direction.responseTopics.apply(responseTopic);
    }
}
