package dev.nightjar.internal.bridge;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.nightjar.bridge.BridgeTopic;
import dev.nightjar.mqtt.codec.MessageView;
import dev.nightjar.mqtt.codec.PropertyRewriter;
import dev.nightjar.mqtt.codec.Via;
import dev.nightjar.mqtt.codec.Writer;
import dev.nightjar.mqtt.topic.Levels;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Translates the messages of one connection between brokers: topics, response topics and the brokers passed. */
public final class TopicMapper {
    /**
     * One direction. A reply travels the other way, so the rules of that direction name the response topic.
     */
    private record Way(PrefixRules topics, PrefixRules responseTopics) {
        static Way from(boolean local, List<BridgeTopic> rules) {
            return new Way(
                    new PrefixRules(TopicRule.of(rules, local), local),
                    new PrefixRules(TopicRule.of(rules, !local), local));
        }
    }

    private final @Nullable Way in;
    private final @Nullable Way out;
    private final @Nullable Via via;
    private final boolean retains;
    // A message that enters may cause one to leave before it is done with, so each direction has its own copy.
    private final PropertyRewriter entering = new PropertyRewriter();
    private final PropertyRewriter leaving = new PropertyRewriter();
    private final MessageView responseTopic = new MessageView();

    private TopicMapper(@Nullable Way in, @Nullable Way out, @Nullable Via via, boolean retains) {
        this.in = in;
        this.out = out;
        this.via = via;
        this.retains = retains;
    }

    /** For the side that dials, which has the rules. */
    public static TopicMapper byRules(List<BridgeTopic> rules, @Nullable Via via, boolean retains) {
        return new TopicMapper(Way.from(false, rules), Way.from(true, rules), via, retains);
    }

    /** For the side that another Nightjar dials. */
    public static TopicMapper tracing(Via via) {
        return new TopicMapper(null, null, via, true);
    }

    /** Renames an arriving message, whose packet stays unchanged. Tells whether a rule lets it in. */
    public boolean renameArrival(MessageView message) {
        return in == null || rename(in, message);
    }

    private static boolean rename(Way way, MessageView message) {
        byte[] name = way.topics.apply(message);
        if (name != null) {
            message.setTopic(name, 0, name.length);
        }
        return name != null;
    }

    /** Returns a renamed and accepted message as it is to be published, or null if it has been here before. */
    public @Nullable MessageView enter(MessageView message) {
        if (via != null && !via.admit(message)) {
            return null;
        }
        entering.begin();
        return entering.finish(message, newResponseTopic(in, message, entering), message.retain());
    }

    /** Returns a message as it is to be sent, or null if no rule lets it out. */
    public @Nullable MessageView leave(MessageView message) {
        Writer properties = leaving.begin();
        if (via != null) {
            via.write(message, properties);
        }
        MessageView copy =
                leaving.finish(message, newResponseTopic(out, message, leaving), retains && message.retain());
        return out == null || rename(out, copy) ? copy : null;
    }

    /** Hears that the result of {@link #enter} is done with. */
    public void entered() {
        entering.release();
    }

    /** Hears that the result of {@link #leave} is done with. */
    public void left() {
        leaving.release();
    }

    private byte @Nullable [] newResponseTopic(@Nullable Way way, MessageView message, PropertyRewriter rewriter) {
        if (way == null || !way.responseTopics.changesNames()) {
            return null;
        }
        byte[] old = rewriter.responseTopic(message);
        if (old == null || !Levels.withinLimit(new String(old, UTF_8))) {
            return null;
        }
        responseTopic.setTopic(old, 0, old.length);
        return way.responseTopics.apply(responseTopic);
    }
}
