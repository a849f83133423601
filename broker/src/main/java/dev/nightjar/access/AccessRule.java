package dev.nightjar.access;

import dev.nightjar.mqtt.TopicFilter;
import dev.nightjar.util.Text;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One access rule, in the terms of EMQX. {@link Rules.Builder#add} evaluates it.
 *
 * @param topic a filter, {@link #EVERY_TOPIC}, or {@code eq } and a filter that is compared as it is. A filter may hold {@code
 *     ${clientid}}, {@code ${username}}, {@code ${cert_common_name}} and {@code ${client_attrs.NAME}}.
 * @param qos the QoS levels of the publishes and subscriptions that it is about
 * @param retain whether it is about retained publishes or the others; null for both
 */
public record AccessRule(
        boolean allow,
        Operation operation,
        String topic,
        List<Integer> qos,
        @Nullable Boolean retain) {
    /** As a rule's topic, stands for every topic, including those that begin with {@code $}. */
    public static final String EVERY_TOPIC = "any #";

    /** Begins a topic that is compared as it is, without wildcards or placeholders. */
    public static final String EXACTLY = "eq ";

    /** The three QoS levels. */
    public static final List<Integer> EVERY_QOS = List.of(0, 1, 2);

    static final Pattern PLACEHOLDER = Pattern.compile("\\$\\{([^}]*)}");
    private static final Pattern KNOWN = Pattern.compile("clientid|username|cert_common_name|client_attrs\\..+");

    /** What a rule is about. The names are stored. */
    public enum Operation {
        PUBLISH,
        /** Subscribing and receiving. */
        SUBSCRIBE,
        ALL,
        /** Making a subscription, whose messages other rules must then allow. */
        SUBSCRIBE_ONLY,
        /** Being sent a message, by a subscription that other rules allow. */
        RECEIVE
    }

    /** Throws {@link IllegalArgumentException} if the topic or a QoS is not valid. */
    public AccessRule {
        qos = qos.stream().distinct().sorted().toList();
        if (qos.isEmpty() || !EVERY_QOS.containsAll(qos)) {
            throw new IllegalArgumentException("qos must list 0, 1 or 2");
        }
        if (topic.startsWith(EXACTLY)) {
            TopicFilter.of(topic.substring(EXACTLY.length()));
        } else if (!topic.equals(EVERY_TOPIC)) {
            TopicFilter.of(topic);
            placeholdersIn(topic)
                    .filter(KNOWN.asMatchPredicate().negate())
                    .findFirst()
                    .ifPresent(unknown -> {
                        throw new IllegalArgumentException("there is no placeholder " + Text.quote(unknown));
                    });
        }
    }

    /** Allows an operation at every QoS. */
    public static AccessRule allow(Operation operation, String topic) {
        return new AccessRule(true, operation, topic, EVERY_QOS, null);
    }

    /** Denies an operation at every QoS. */
    public static AccessRule deny(Operation operation, String topic) {
        return new AccessRule(false, operation, topic, EVERY_QOS, null);
    }

    /** Returns the names of the placeholders in its topic. */
    public List<String> placeholders() {
        return topic.startsWith(EXACTLY) ? List.of() : placeholdersIn(topic).toList();
    }

    private static Stream<String> placeholdersIn(String topic) {
        return PLACEHOLDER.matcher(topic).results().map(found -> found.group(1));
    }

    Action action() {
        Action publish = Action.NONE;
        Action subscribe = Action.NONE;
        for (int level : qos) {
            subscribe = subscribe.and(Action.subscribe(level));
            publish = publish.and(Action.publish(level, retain == null || retain))
                    .and(Action.publish(level, retain != null && retain));
        }
        // A rule that denies subscribing at only some QoS levels must not deny receiving.
        Action read = allow || qos.equals(EVERY_QOS) ? subscribe.and(Action.RECEIVE) : subscribe;
        return switch (operation) {
            case PUBLISH -> publish;
            case SUBSCRIBE -> read;
            case ALL -> publish.and(read);
            case SUBSCRIBE_ONLY -> subscribe;
            case RECEIVE -> Action.RECEIVE;
        };
    }
}
